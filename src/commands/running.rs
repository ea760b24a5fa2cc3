//! The step after admission: carrying a command out.

use tracing::Instrument;

use super::admission::{Admission, Admitted, refusal};
use super::buttons::spell_out;
use super::command::Command;
use super::input::{Delivery, Input};
use super::service::Commands;
use crate::auth::{Grant, Sender};
use crate::metrics;
use crate::model::{Error, PersonId, Who};
use crate::present::{Line, Reply};

impl Commands {
    /// Carries out what [`Self::admit`] let in. A read is ready at the first poll.
    pub async fn run(&self, admitted: Admitted) -> Reply {
        let Admitted {
            mut command,
            grant,
            credit,
            card,
            files,
            follower,
            written,
            trace,
            ..
        } = admitted;
        let _turn = match card.as_ref().filter(|_| command.reaches_an_agent()) {
            Some(card) => self.arrivals.turn(&grant, card, !files.attached.is_empty()).await,
            None => None,
        };
        let not_taken = self.fetch(&grant, &files, command.files_mut()).await;
        // An agent would spend its attempt without what it was meant to see.
        let is_held = !not_taken.is_empty() && command.hold_start();
        let may_start = matches!(command, Command::Start { .. } | Command::Retry { .. });
        let has_nothing_left =
            matches!(&command, Command::Say { text, files, .. } if text.trim().is_empty() && files.is_empty());
        let outcome = match has_nothing_left && !not_taken.is_empty() {
            true => Err(Error::refused("Nothing was added to the card.")),
            // It holds the state of every handler, and would be copied into each future that awaits this one.
            false => {
                Box::pin(self.handle(&grant, command))
                    .instrument(trace.span.clone())
                    .await
            }
        };
        trace.finish(metrics::outcome(&outcome));
        let mut reply = match outcome {
            Ok(mut reply) => {
                credit.into_iter().for_each(|credit| credit.add_to(&mut reply));
                reply.about = reply.about.or(card.map(Into::into));
                if let Some(author) = follower {
                    self.have_author_follow(&grant, author, &mut reply).await;
                }
                // No notice will come in a channel that may see nothing of the board.
                if may_start && grant.is_private() {
                    self.have_starter_follow(&grant, &mut reply).await;
                }
                reply
            }
            Err(error) => refusal(error, written),
        };
        not_taken
            .into_iter()
            .for_each(|problem| reply.line(Line::new().strong(problem)));
        if is_held {
            reply.line("So I did not start the card. Send the file again, or start it without.");
        }
        reply
    }

    /// The card is made whatever comes of this, so a failure only leaves out the line that would say so.
    async fn have_author_follow(&self, grant: &Grant, author: PersonId, reply: &mut Reply) {
        let Some(about) = reply.about.as_ref().filter(|_| author.as_str() != grant.actor().id) else {
            return;
        };
        if self
            .store
            .set_following(grant, about.card.clone(), author.clone(), true)
            .await
            .is_ok()
        {
            reply.line(
                Line::new()
                    .who(&Who::Person(author))
                    .text(" wrote the message, and follows the card."),
            );
        }
    }

    async fn have_starter_follow(&self, grant: &Grant, reply: &mut Reply) {
        let Some((about, starter)) = reply.about.as_ref().zip(grant.actor().id.parse().ok()) else {
            return;
        };
        if self
            .store
            .set_following(grant, about.card.clone(), starter, true)
            .await
            .is_ok()
        {
            reply.line("You follow it, so I will tell you by DM how it ends.");
        }
    }

    /// Both steps, for an input that cannot ask for a form.
    pub async fn answer(&self, sender: &Sender, input: Input<'_>) -> (Reply, Delivery) {
        self.conclude(self.admit(sender, input)).await
    }

    /// The second of those steps.
    pub async fn conclude(&self, admission: Admission) -> (Reply, Delivery) {
        match admission {
            Admission::Refused(refusal) | Admission::Limited(refusal) => (refusal, Delivery::Public),
            Admission::Form(_) => (
                Error::internal("a form was asked for where none can open").into(),
                Delivery::Public,
            ),
            Admission::Admitted(admitted) => {
                let delivery = admitted.delivery();
                (self.run(admitted).await, delivery)
            }
        }
    }

    /// The answer to a typed command, for a surface that has neither buttons nor onlookers.
    pub async fn respond(&self, sender: &Sender, text: &str) -> Reply {
        spell_out(self.answer(sender, Input::Text(text)).await.0)
    }
}
