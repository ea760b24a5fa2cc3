//! A kanban board of AI-agent work that lives in chat.

pub mod commands;
