//! What the search index holds of a card. Changing any of it changes the file's format, and takes a rebuild.

use icu_normalizer::{ComposingNormalizerBorrowed, DecomposingNormalizerBorrowed};
use ring::digest::{SHA256, digest};
use rusqlite::{Connection, named_params};

use crate::model::BoardId;

/// A card's rowid in the index is this number minus its row. That puts the newest first, and FTS5 reads forwards much
/// faster than backwards.
pub(crate) const MIRROR: i64 = (1 << 35) - 1;
const SPACER: char = '\u{e000}';

/// Normalises text for comparing: lower case, no accents, ASCII digits, and one form for letters that keyboards type
/// differently.
pub(crate) fn fold(text: &str) -> String {
    if text.is_ascii() {
        return text.to_ascii_lowercase();
    }
    let mut folded = String::with_capacity(text.len());
    let letters = DecomposingNormalizerBorrowed::new_nfkd();
    for letter in letters.normalize_iter(text.chars()).flat_map(char::to_lowercase) {
        match letter {
            ..='\x7f' => folded.push(letter),
            '\u{300}'..='\u{36f}' | '\u{200c}' | '\u{640}' | '\u{64b}'..='\u{65f}' | '\u{670}' => {}
            '\u{660}'..='\u{669}' | '\u{6f0}'..='\u{6f9}' => {
                folded.extend(char::from_digit(u32::from(letter) % 16, 10))
            }
            'ي' | 'ى' => folded.push('ی'),
            'ك' => folded.push('ک'),
            'ة' | 'ە' => folded.push('ه'),
            'ς' => folded.push('σ'),
            'ı' => folded.push('i'),
            'ø' => folded.push('o'),
            'ł' => folded.push('l'),
            'đ' => folded.push('d'),
            'ß' => folded.push_str("ss"),
            'æ' => folded.push_str("ae"),
            'œ' => folded.push_str("oe"),
            '’' | '‘' => folded.push('\''),
            '“' | '”' => folded.push('"'),
            _ => folded.push(letter),
        }
    }
    // Korean syllables and voiced kana came apart above, and are letters of their own.
    ComposingNormalizerBorrowed::new_nfc().normalize(&folded).into_owned()
}

/// The Chinese, Japanese and Korean letters of `text`, set apart so that even one of them makes a trigram.
pub(crate) fn spaced(text: &str) -> Vec<char> {
    let wide = text.chars().filter(|letter| *letter >= '\u{2e80}');
    wide.flat_map(|letter| [SPACER, letter]).chain([SPACER]).collect()
}

/// A trigram that only this board's cards are indexed under, so that other boards never use up a search's candidates.
pub(crate) fn board_trigram(board: &BoardId) -> String {
    let hash = digest(&SHA256, board.as_str().as_bytes());
    let private_use = |pair: &[u8]| char::from_u32(0xF0000 + (u32::from(pair[0]) << 7 | u32::from(pair[1] >> 1)));
    hash.as_ref().chunks(2).take(3).filter_map(private_use).collect()
}

/// What is searched beside the title. `labels` is as it is stored: JSON, or blank.
pub(crate) fn fold_details(labels: &str, notes: &str) -> String {
    let labels: Vec<String> = serde_json::from_str(labels).unwrap_or_default();
    format!("{}\n{}", fold(&labels.join("\n")), fold(notes))
}

pub(crate) fn index_rows(connection: &Connection, after: i64, last: i64) -> rusqlite::Result<()> {
    let mut select = connection.prepare_cached(
        "SELECT row, board, title, coalesce(labels, ''), coalesce(notes, '') FROM cards
         WHERE row > :after AND row <= :last ORDER BY row DESC",
    )?;
    let mut insert = connection.prepare_cached("INSERT INTO search (rowid, text) VALUES (:rowid, :text)")?;
    let mut cards = select.query(named_params! { ":after": after, ":last": last })?;
    while let Some(card) = cards.next()? {
        let (row, board, title, labels, notes): (i64, BoardId, String, String, String) = card.try_into()?;
        // The tokenizer would stop at a NUL.
        let words = format!("{}\n{}", fold(&title), fold_details(&labels, &notes)).replace('\0', " ");
        let text = format!(
            "{}\n{words}\n{}",
            board_trigram(&board),
            String::from_iter(spaced(&words))
        );
        insert.execute(named_params! { ":rowid": MIRROR - row, ":text": text })?;
    }
    Ok(())
}

pub(super) fn rebuild(connection: &Connection) -> rusqlite::Result<()> {
    connection.execute("INSERT INTO search (search) VALUES ('delete-all')", [])?;
    let sql = "SELECT value FROM counters WHERE name = 'searchable'";
    index_rows(connection, 0, connection.query_row(sql, [], |row| row.get(0))?)
}
