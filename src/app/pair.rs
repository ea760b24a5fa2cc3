//! `workboard pair`.

use std::io::{self, Write};

use anyhow::{bail, ensure};

use super::parts::Parts;
use crate::model::{PersonId, PlatformId};
use crate::present::printable_line;
use crate::store::PAIRING_MINUTES;

/// One platform's failure does not keep the other's code from being printed.
pub(super) async fn offer(parts: Parts) -> anyhow::Result<()> {
    let (bots, chat) = (parts.config.bots(), &parts.chat);
    let (mut has_offered, mut outcome) = (false, Ok(()));
    for &platform in PlatformId::ALL {
        match bots.way_to_pair(platform, chat).await {
            Ok(Some(way)) => {
                writeln!(io::stdout(), "{}: {way}", platform.title())?;
                has_offered = true;
            }
            Ok(None) => {}
            Err(error) => outcome = Err(error),
        }
    }
    if has_offered {
        writeln!(
            io::stdout(),
            "Each makes one owner, within {PAIRING_MINUTES} minutes and while `serve` runs. Show it to nobody else."
        )?;
    } else if outcome.is_ok() {
        bail!(
            "there is no Slack or Telegram bot to pair with: start `workboard serve` with its token first. Discord needs no pairing"
        );
    }
    outcome
}

pub(super) fn list(parts: &Parts) -> anyhow::Result<()> {
    let owners = parts.store.read(&parts.local_grant()?, |tx| tx.paired_owners())?;
    if owners.is_empty() {
        writeln!(io::stdout(), "Nobody has paired.")?;
    }
    for (person, name) in owners {
        writeln!(io::stdout(), "{person}  {}", printable_line(&name))?;
    }
    Ok(())
}

pub(super) async fn remove(parts: Parts, person: PersonId) -> anyhow::Result<()> {
    let named = person.clone();
    let was_paired = parts
        .store
        .write(&parts.local_grant()?, move |tx| tx.unpair(&named))
        .await?;
    ensure!(
        was_paired,
        "{person} has not paired. `workboard pair --list` shows who has"
    );
    Ok(writeln!(io::stdout(), "{person} is no longer a paired owner.")?)
}
