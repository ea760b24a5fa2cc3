//! [Discord's limits](https://discord.com/developers/docs/resources/message#embed-object-embed-limits) on text.

pub(super) const MAX_CONTENT: usize = 2000;
pub(super) const MAX_DESCRIPTION: usize = 4096;
pub(super) const MAX_EMBED_TOTAL: usize = serenity::constants::EMBED_MAX_LENGTH;
pub(super) const MAX_FOOTER: usize = 2048;
pub(super) const MAX_BUTTON_LABEL: usize = 80;
pub(super) const MAX_BUTTONS_IN_ROW: usize = 5;
pub(super) const MAX_ROWS: usize = 5;
pub(crate) const MAX_CHOICES: usize = 25;
pub(crate) const MAX_CHOICE: usize = 100;
pub(super) const MAX_MODAL_TITLE: usize = 45;
pub(crate) const MAX_THREAD_NAME: usize = 100;
pub(super) const MAX_FILES: usize = 10;
/// Under the 10 MiB that Discord takes by default.
pub(crate) const MAX_FILE_BYTES: u64 = 8 << 20;
