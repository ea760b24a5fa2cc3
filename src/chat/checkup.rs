//! What `doctor` can find out about a bot without connecting it or posting anything.

/// Each text in the lists names a cause and its fix.
#[derive(Debug, Default)]
pub(crate) struct Checkup {
    /// Whose token it is.
    pub bot: String,
    /// How to give the bot its first channel.
    pub way_to_bind: String,
    pub broken: Vec<String>,
    /// The bot works without these.
    pub limited: Vec<String>,
}
