//! The step after admission: carrying a command out.

use tracing::Instrument;

use super::admission::{Admission, Admitted, refusal};
use super::buttons::spell_out;
use super::input::{Delivery, Input};
use super::service::Commands;
use crate::auth::Sender;
use crate::metrics;
use crate::model::Error;
use crate::present::Reply;

impl Commands {
    /// Carries out what [`Self::admit`] let in. A read is ready at the first poll.
    pub async fn run(&self, admitted: Admitted) -> Reply {
        let Admitted {
            command,
            grant,
            credit,
            written,
            trace,
            ..
        } = admitted;
        let outcome = self.handle(&grant, command).instrument(trace.span.clone()).await;
        trace.finish(metrics::outcome(&outcome));
        match outcome {
            Ok(mut reply) => {
                reply.blocks.splice(0..0, credit);
                reply
            }
            Err(error) => refusal(error, written),
        }
    }

    /// Both steps, for an input that cannot ask for a form.
    pub async fn answer(&self, sender: &Sender, input: Input<'_>) -> (Reply, Delivery) {
        self.conclude(self.admit(sender, input)).await
    }

    /// The second of those steps.
    pub async fn conclude(&self, admission: Admission) -> (Reply, Delivery) {
        match admission {
            Admission::Refused(refusal) => (refusal, Delivery::Public),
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
