//! Many processes on one file, with no server to put them in order.

use fastrand::Rng;
use tokio::sync::watch;

use super::audit::{assert_sound, read_only};
use super::ledger::Ledger;
use super::writers::Shell;
use crate::fuzz::{rounds, seed};
use crate::support::install::Install;

#[tokio::test]
async fn sixteen_writers_killed_at_random_beside_backup_and_doctor() {
    let (install, ledger, mut random) = (Install::new(), Ledger::default(), Rng::with_seed(seed()));
    install.create("First", &[]);
    let mut shell = || Shell::new(&install, Some(random.fork()));
    let writers = futures_util::future::join_all((0..16).map(|_| shell().create_cards(&ledger)));
    let (mut copier, mut doctor, mut copies) = (shell(), shell(), Vec::new());
    let done = watch::Sender::new((0, 0));
    let backups = async {
        for number in 0.. {
            let (copy, promised) = (install.root().join(format!("copy-{number}.db")), ledger.snapshot());
            let succeeded = copier.run(&["backup", copy.to_str().unwrap()]).await;
            // A copy that has its name is whole, even if its maker was killed before it could say so.
            copies.extend((succeeded || copy.exists()).then_some((copy, promised)));
            done.send_modify(|(backups, _)| *backups += u32::from(succeeded));
        }
    };
    let checkups = async {
        loop {
            let succeeded = doctor.run(&["doctor"]).await;
            done.send_modify(|(_, checkups)| *checkups += u32::from(succeeded));
        }
    };
    let enough = async {
        ledger.grows("cli", rounds(100) as usize).await;
        done.subscribe()
            .wait_for(|&(backups, checkups)| backups >= 2 && checkups >= 2)
            .await
            .unwrap();
    };
    tokio::select! {
        _ = async { tokio::join!(writers, backups, checkups) } => unreachable!(),
        () = enough => {}
    }

    println!(
        "acknowledged writes {:?}; backups and checkups {:?}",
        ledger.counts(),
        *done.borrow()
    );
    for (file, promised) in copies.into_iter().chain([(install.database(), ledger)]) {
        let file = read_only(&file);
        let _snapshot = file.unchecked_transaction().unwrap();
        assert_sound(&file);
        promised.assert_kept(&file);
    }
}
