//! A card's column and priority.

use super::names::names;

names! {
    /// Declared in the order of the board's columns.
    #[derive(Default)]
    pub enum Status("status") {
        Triage = "triage",
        Backlog = "backlog",
        #[default]
        Todo = "todo",
        Scheduled = "scheduled",
        Ready = "ready",
        Running = "running",
        Review = "review",
        Blocked = "blocked",
        Done = "done",
    }
}

impl Status {
    /// The order of chat lists: what needs a person first, what is finished last.
    pub const BY_ATTENTION: [Self; 9] = [
        Self::Review,
        Self::Blocked,
        Self::Running,
        Self::Ready,
        Self::Todo,
        Self::Scheduled,
        Self::Triage,
        Self::Backlog,
        Self::Done,
    ];

    /// In a column before `running`.
    pub fn is_waiting(self) -> bool {
        self < Self::Running
    }

    /// A claim takes a card from here to `running`.
    pub fn is_startable(self) -> bool {
        matches!(self, Self::Backlog | Self::Todo | Self::Ready)
    }
}

names! {
    #[derive(Default)]
    pub enum Priority("priority") {
        Low = "low",
        #[default]
        Normal = "normal",
        High = "high",
        Urgent = "urgent",
    }
}
