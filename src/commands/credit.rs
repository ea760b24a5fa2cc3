//! What a press adds to its message: what was done, and by whom.

use super::buttons::ButtonAction;
use crate::actions::Action;
use crate::model::{Actor, Card, Lasting};
use crate::present::{Block, Line, Reply, Span};

pub(super) struct Credit {
    mark: &'static str,
    deed: &'static str,
    actor: Actor,
    /// Set if the press was on this card's notice, whose headline is then out of date.
    pub notice_of: Option<Card>,
}

impl Credit {
    /// `None` for a press that changes nothing.
    pub(super) fn of(action: &ButtonAction, actor: &Actor) -> Option<Self> {
        let (mark, deed) = match action {
            ButtonAction::Card(Action::Start, ..) => ("▶️", "Started"),
            ButtonAction::Card(Action::Stop, ..) => ("⏹️", "Stopped"),
            ButtonAction::Card(Action::Approve, ..) => ("✅", "Approved"),
            ButtonAction::Note(Action::Answer, ..) => ("💬", "Answered"),
            ButtonAction::Take(..) => ("🆕", "Confirmed"),
            ButtonAction::Note(Action::RequestChanges, ..) | ButtonAction::Back(..) => ("✏️", "Changes requested"),
            ButtonAction::Card(Action::Retry, ..) => ("🔁", "Retried"),
            ButtonAction::Decide(_, true) => ("🔓", "Allowed"),
            ButtonAction::Allow(_, Lasting::Card) => ("🔓", "Allowed for this card"),
            ButtonAction::Allow(_, Lasting::Always) => ("🔓", "Always allowed"),
            ButtonAction::Decide(_, false) => ("🚫", "Denied"),
            _ => return None,
        };
        Some(Self {
            mark,
            deed,
            actor: actor.clone(),
            notice_of: None,
        })
    }

    pub(super) fn add_to(self, reply: &mut Reply) {
        if let Some(card) = &self.notice_of {
            reply.title = Some(format!("{} {}: {}", self.mark, self.deed, card.title));
            reply.blocks.retain_mut(|block| stop_naming(block, card));
        }
        let line = Line::new().strong(self.deed).text(" by ").actor(&self.actor);
        reply.blocks.insert(0, Block::Line(line));
    }
}

/// The notice names its card already. Returns whether the block still says anything.
fn stop_naming(block: &mut Block, card: &Card) -> bool {
    let Block::Line(Line(spans)) = block else { return true };
    match &mut spans[..] {
        [Span::Code(id), Span::Text(rest), ..] if id == card.id.short() && rest.trim_start() == card.title => false,
        [first @ Span::Code(_), ..] if first.to_string() == card.id.short() => {
            *first = Span::Text("It".into());
            true
        }
        _ => true,
    }
}
