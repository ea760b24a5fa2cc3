//! Laying a card's files out where its worker can read them.

use std::fmt::Write;
use std::io;
use std::path::{Path, PathBuf};

use futures_util::TryStreamExt;
use tokio::fs::{self, File};
use tokio::io::{AsyncReadExt, AsyncWriteExt};

use super::context::Context;
use crate::dispatch::runtimes::Image;
use crate::model::Attachment;

/// The images of one message take no more than this. The worker can open the others by their paths.
const IMAGE_BYTES: usize = 8 << 20;
const MOST_IMAGES: usize = 10;
/// File systems take 255.
const NAME_BYTES: usize = 200;

pub(super) struct LaidOut {
    record: Attachment,
    /// The error says why the worker cannot have it.
    path: io::Result<PathBuf>,
    image_type: Option<&'static str>,
}

/// Writes those of `records` that are not in `folder` yet.
pub(super) async fn lay_out(context: &Context, folder: &Path, records: Vec<Attachment>) -> Vec<LaidOut> {
    let mut files = Vec::new();
    for record in records {
        let own_folder = folder.join(plain_name(&record.id));
        let path = own_folder.join(plain_name(&record.file_name));
        let written = match fs::metadata(&path).await {
            Ok(found) if found.len() == record.byte_size as u64 => Ok(()),
            _ => write(context, &record.id, &own_folder, &path).await,
        };
        let image_type = image_type(&path).await;
        files.push(LaidOut {
            record,
            path: written.map(|()| path),
            image_type,
        });
    }
    files
}

/// The part of a prompt that gives their paths.
pub(super) fn section(files: &[LaidOut]) -> String {
    let mut section = String::from(if files.is_empty() {
        ""
    } else {
        "\n## Files on the card, for you to read\n"
    });
    for LaidOut { record, path, .. } in files {
        // Writing to a string cannot fail.
        let _ = match path {
            Ok(path) => writeln!(section, "- {} ({} bytes)", path.display(), record.byte_size),
            Err(cause) => writeln!(section, "- {} cannot be read: {cause}", plain_name(&record.file_name)),
        };
    }
    section
}

/// The newest images that fit in one message, of the files whose id `is_wanted`.
pub(super) fn images(files: &[LaidOut], is_wanted: impl Fn(&String) -> bool) -> Vec<Image> {
    let (mut images, mut room) = (Vec::new(), IMAGE_BYTES);
    for file in files.iter().rev().filter(|file| is_wanted(&file.record.id)) {
        if let (Ok(path), Some(mime_type), Some(left)) =
            (&file.path, file.image_type, room.checked_sub(file.record.byte_size))
            && images.len() < MOST_IMAGES
        {
            room = left;
            images.insert(
                0,
                Image {
                    path: path.clone(),
                    mime_type,
                },
            );
        }
    }
    images
}

async fn write(context: &Context, id: &str, folder: &Path, path: &Path) -> io::Result<()> {
    let (_, mut chunks) = context.store.read_file(&context.system, id).map_err(io::Error::other)?;
    fs::create_dir_all(folder).await?;
    let mut file = File::create(path).await?;
    while let Some(chunk) = chunks.try_next().await.map_err(io::Error::other)? {
        file.write_all(&chunk).await?;
    }
    file.flush().await
}

/// A name that is one part of a path and needs no quoting. A long one keeps its end, which says what kind of file it is.
fn plain_name(name: &str) -> String {
    let name = name.replace(|letter: char| !letter.is_alphanumeric() && !".-".contains(letter), "_");
    let end = &name[name.ceil_char_boundary(name.len().saturating_sub(NAME_BYTES))..];
    if end.trim_matches('.').is_empty() { "file" } else { end }.to_owned()
}

/// By its first bytes, since a provider refuses an image that is not of the type that it is said to be.
async fn image_type(path: &Path) -> Option<&'static str> {
    let mut start = [0; 12];
    File::open(path).await.ok()?.read_exact(&mut start).await.ok()?;
    match start {
        [0x89, b'P', b'N', b'G', ..] => Some("image/png"),
        [0xFF, 0xD8, 0xFF, ..] => Some("image/jpeg"),
        [b'G', b'I', b'F', b'8', ..] => Some("image/gif"),
        [b'R', b'I', b'F', b'F', .., b'W', b'E', b'B', b'P'] => Some("image/webp"),
        _ => None,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn even_an_imported_name_stays_in_its_folder() {
        assert_eq!(
            ["../../x", "..", "", "a b;$(c).txt"].map(plain_name),
            [".._.._x", "file", "file", "a_b___c_.txt"]
        );
        let long = plain_name(&format!("{}.png", "請".repeat(236)));
        assert!(long.len() <= NAME_BYTES && long.ends_with("請.png"));
    }
}
