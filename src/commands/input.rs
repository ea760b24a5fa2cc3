//! What a surface hands over, and what it learns about delivering the answer.

/// One thing that a person did.
#[derive(Clone, Copy, Debug)]
pub enum Input<'a> {
    /// A typed message, without any mention of the bot. The `/workboard` prefix is optional.
    Text(&'a str),
    /// A native command whose arguments come as one text. Unlike a typed one, nobody else has seen it.
    Slash(&'a str),
    /// A native command. Every value comes as text: `true`, `3`, `high`.
    Options {
        verb: &'a str,
        options: &'a [(&'a str, &'a str)],
    },
    /// A button, by its `id`.
    Press { id: &'a str, on: Pressed },
    /// A filled form, by its `id`, with each field's name and value.
    Submit {
        id: &'a str,
        fields: &'a [(&'a str, &'a str)],
    },
    /// `Add to Workboard` on the message that the context quotes.
    Capture,
}

/// Whose message held the button.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Pressed {
    /// One that only the sender can see.
    Private,
    /// A public answer to the sender's own command.
    Own,
    /// Any other: a notice, or the answer to somebody else.
    Others,
}

/// Where an answer goes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Delivery {
    /// A new message for everyone in the channel.
    Public,
    /// A new message for the sender alone; by DM where the input was typed.
    Private,
    /// In place of the message whose button was pressed.
    Replace,
    /// Added to the message whose button was pressed, which loses the buttons that the press has used up.
    Settle,
}

/// One autocomplete choice. Both parts are plain text of at most 100 characters.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Suggestion {
    pub label: String,
    pub value: String,
}
