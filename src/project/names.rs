//! The names of a card's folder and branch, which follow from its id.

use std::path::Path;

use uuid::Uuid;

use crate::model::CardId;

/// An imported card's id can be any text, so all but a UUID is spelled in hex.
pub(super) fn folder_name(card: &CardId) -> String {
    if is_uuid(card.as_str()) {
        card.to_string()
    } else {
        format!("x{}", hex::encode(card.as_str()))
    }
}

pub(super) fn card_of(folder: &Path) -> Option<CardId> {
    match folder.file_name()?.to_str()? {
        name if is_uuid(name) => name.parse().ok(),
        name => String::from_utf8(hex::decode(name.strip_prefix('x')?).ok()?)
            .ok()?
            .parse()
            .ok(),
    }
}

pub(super) fn branch_suffix(card: &CardId) -> String {
    // Twelve hex digits are short enough to read, and do not collide among the cards of one repository.
    match card.as_str() {
        id if is_uuid(id) => id[..13].to_owned(),
        _ => folder_name(card),
    }
}

/// The start of the id of the card whose branch has this suffix.
pub(super) fn id_start(suffix: &str) -> Option<String> {
    let is_start_of_uuid = is_uuid(&format!("{suffix}-0000-0000-000000000000"));
    is_start_of_uuid
        .then(|| suffix.to_owned())
        .or_else(|| Some(card_of(Path::new(suffix))?.to_string()))
}

fn is_uuid(text: &str) -> bool {
    text.len() == 36 && Uuid::try_parse(text).is_ok()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn no_card_id_can_name_a_path() {
        for id in ["../../etc", "-rf", "請求書", CardId::random().as_str()] {
            let card: CardId = id.parse().unwrap();
            let name = folder_name(&card);
            assert!(name.bytes().all(|byte| byte.is_ascii_alphanumeric() || byte == b'-') && !name.starts_with('-'));
            assert_eq!(card_of(Path::new(&name)), Some(card));
        }
    }
}
