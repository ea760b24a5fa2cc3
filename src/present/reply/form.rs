//! A request for text, opened by a button or by `Add to Workboard`.

/// Its sizes fit the tightest platform: labels of 45 characters, and values of 3,000. Each cuts the title to fit.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Form {
    /// Comes back in [`Input::Submit`](crate::commands::Input::Submit).
    pub id: String,
    pub title: String,
    pub fields: Vec<Field>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Field {
    pub name: &'static str,
    pub label: &'static str,
    pub multiline: bool,
    pub required: bool,
    pub max_chars: u16,
    /// What the field holds when the form opens; may be empty.
    pub value: String,
}
