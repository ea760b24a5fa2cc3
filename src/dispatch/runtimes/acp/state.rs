//! A preset's state folder for one run: the operator's settings, their sign-in unless the agent has a key, and the
//! card's transcripts.

use std::convert::Infallible;
use std::env;
use std::fs::{self, DirBuilder};
use std::io;
use std::os::unix::fs::{DirBuilderExt, symlink};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use tempfile::TempDir;
use tokio_util::task::AbortOnDropHandle;

use super::preset::{Preset, STATE_FOLDER, State};
use super::sign_in::{Loan, SignIns};
use crate::dispatch::settings::AgentSettings;
use crate::sandbox::{Job, Mount};

pub(super) struct StateFolder {
    pub sign_in: Option<Arc<Loan>>,
    pub transcripts: PathBuf,
    _settling: Option<AbortOnDropHandle<Infallible>>,
    _folder: TempDir,
}

impl Drop for StateFolder {
    fn drop(&mut self) {
        if let Some(loan) = &self.sign_in {
            loan.settle();
        }
    }
}

impl StateFolder {
    /// Makes the folder and points `job` at it. `None` leaves the agent to use the operator's own.
    pub(super) fn make(
        preset: &'static Preset,
        agent: &AgentSettings,
        sign_ins: &SignIns,
        resumes: bool,
        job: &mut Job,
    ) -> io::Result<Option<Self>> {
        let (state, has_key) = (&preset.state, preset.has_key(agent));
        if !(agent.is_isolated() || (has_key && preset.sign_in.wins_over_a_key)) {
            return Ok(None);
        }
        let operators = operators_folder(state, job);
        let runs = job.site.storage.join("state");
        // A run that was killed with us leaves its folder, which may hold a copy of the sign-in.
        let _ = fs::remove_dir_all(&runs);
        DirBuilder::new().recursive(true).mode(0o700).create(&runs)?;
        let folder = TempDir::new_in(runs)?;

        let place = if agent.is_isolated() {
            Path::new(STATE_FOLDER)
        } else {
            folder.path()
        };
        job.variables.insert(state.variable.into(), place.into());
        job.site.mounts.push((place.into(), Mount::Write(folder.path().into())));
        let transcripts = job.site.storage.join("transcripts");
        if !resumes {
            // They may be another agent's. If some cannot be removed, they are still about this card alone.
            let _ = fs::remove_dir_all(&transcripts);
        }
        fs::create_dir_all(&transcripts)?;
        if agent.is_isolated() {
            job.site
                .mounts
                .push((place.join(state.transcripts), Mount::Write(transcripts.clone())));
        } else {
            symlink(&transcripts, place.join(state.transcripts))?;
        }
        for name in state.settings {
            match operators.join(name).canonicalize() {
                Ok(source) if agent.is_isolated() => job.site.mounts.push((place.join(name), Mount::Read(source))),
                Ok(source) => symlink(source, place.join(name))?,
                Err(_) => {}
            }
        }
        let sign_in = match operators.join(preset.sign_in.name).canonicalize() {
            Ok(original) if !has_key => Some(Arc::new(sign_ins.lend(&preset.sign_in, original, folder.path())?)),
            _ => None,
        };
        let keep_settled =
            |loan: Arc<Loan>| AbortOnDropHandle::new(tokio::spawn(async move { loan.keep_settled().await }));
        Ok(Some(Self {
            _settling: sign_in.clone().map(keep_settled),
            sign_in,
            transcripts,
            _folder: folder,
        }))
    }
}

pub(super) fn operators_folder(state: &State, job: &Job) -> PathBuf {
    let named = job.variables.get(state.variable).map(PathBuf::from);
    named.unwrap_or_else(|| env::home_dir().unwrap_or_default().join(state.folder))
}
