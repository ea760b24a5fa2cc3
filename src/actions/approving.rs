//! Approving a card's work. An approval is of one commit, and of nothing that comes after it.

use super::offers::{Action, offered};
use super::service::Actions;
use crate::auth::Grant;
use crate::board;
use crate::model::{Access, Attempt, Card, CardId, Ending, Error, Landing, Note, Result, Seen, Status};
use crate::store::{Tx, WriteTx};

/// A card after its approval.
#[derive(Clone, Debug)]
pub struct Approved {
    pub card: Card,
    /// The cards that its worker made, and that have not begun. A plan's are its steps.
    pub made: Vec<Card>,
}

impl Actions {
    /// On a board that lands its work, the card stays in review until that is done.
    pub async fn approve(&self, grant: &Grant, id: &CardId, seen: Option<Seen>) -> Result<Approved> {
        grant.require(Access::Write)?;
        let (card, attempt) = self.store.read(grant, |tx| {
            let card = tx.card(id)?;
            check_approvable(tx, &card, seen.as_ref())?;
            tx.last_attempt_on_branch(&card).map(|attempt| (card, attempt))
        })?;
        let land = self.dispatcher.land_of(&card.board);
        let lands = land.is_some() && is_fit_to_land(&card, attempt.as_ref())?;
        // The notice said what Approve would do. If the config has changed that, it takes a second approval.
        let was_told = attempt.as_ref().is_some_and(|attempt| attempt.land == land) || card.metadata.approval.is_some();
        let surprise = land
            .filter(|_| !was_told)
            .map(|land| format!("The board's `land` has become {land} since this was put up for review."));
        let commits = attempt.as_ref().and_then(|attempt| attempt.commits.as_ref());
        if let Some(shown) = seen.as_ref().and_then(|seen| seen.commit.as_deref())
            && !commits.is_some_and(|commits| commits.head.starts_with(shown))
        {
            return Err(card.moved_on());
        }
        if let Some(commits) = commits
            && !self
                .dispatcher
                .workspaces()
                .is_unmoved(id, commits)
                .await
                .map_err(|error| Error::refused(error.to_string()))?
        {
            return Err(Error::refused(format!(
                "The branch of {} has changed since its last attempt, so nothing was approved. \
                 Request changes to have it looked at again, or move the card to done, which lands nothing.",
                id.short()
            )));
        }
        // The card may have changed while git was being asked.
        let (id, checked) = (id.clone(), Seen::of(&card));
        let approve = move |tx: &WriteTx| {
            check_approvable(tx, &tx.card(&id)?, Some(&checked))?;
            let card = board::approve(tx, &id, attempt.as_ref(), lands)?;
            if let Some((approval, cause)) = card.landing().zip(surprise.as_deref().and_then(Note::cut)) {
                board::end_landing(tx, &id, approval, &Landing::Stuck { cause: cause.clone() }, &cause)?;
            }
            Ok(Approved {
                made: board::waiting_made_by(tx, &card)?,
                card: tx.card(&id)?,
            })
        };
        self.store.write(grant, approve).await
    }
}

/// Only the latest attempt's work is shown for review, and only whole work may land. `false` if there is none of ours.
fn is_fit_to_land(card: &Card, on_branch: Option<&Attempt>) -> Result<bool> {
    let Some((latest, on_branch)) = card.attempt.as_ref().filter(|latest| !latest.is_unseen).zip(on_branch) else {
        return Ok(false);
    };
    if latest.id != on_branch.id || latest.changes.is_none() || latest.ending == Some(Ending::Unsaved) {
        return Err(Error::refused(format!(
            "The last attempt on {} did not leave all of its work committed, so it cannot land. \
             Request changes, or move it to done to land nothing.",
            card.id.short()
        )));
    }
    Ok(true)
}

fn check_approvable(tx: &Tx, card: &Card, seen: Option<&Seen>) -> Result<()> {
    let id = card.id.short();
    if card.status == Status::Review && tx.open_attempt(&card.id)?.is_some() {
        return Err(Error::refused(format!(
            "The work on {id} is still being committed. Try again in a moment."
        )));
    }
    if let Some(approval) = card.landing() {
        return Err(Error::refused(format!(
            "{id} is landing already. {} approved it.",
            approval.by.name
        )));
    }
    match seen {
        Some(seen) => Action::Approve.check(card, seen),
        None if offered(card).contains(&Action::Approve) => Ok(()),
        None if card.is_archived() => Err(Error::refused(format!("{id} is archived. Bring it back first."))),
        None if card.status == Status::Review => Err(Error::refused(format!("{id} is claimed. Stop it first."))),
        None => Err(Error::refused(format!(
            "{id} is in {}, and only a card in review can be approved.",
            card.status
        ))),
    }
}
