//! The command that starts an agent: its program, an allow-listed environment, and the sandbox around it.

use std::env;
use std::ffi::OsString;
use std::path::{Path, PathBuf};

use rustix::fs::Access;
use tokio::process::Command;

use super::preset;
use crate::dispatch::settings::AgentSettings;
use crate::project::Folder;
use crate::sandbox::{self, Isolation, Paths, Private, Sandbox, search_path};

/// What every worker gets of our environment.
const BASE_VARIABLES: &[&str] = &[
    "PATH",
    "HOME",
    "USER",
    "LOGNAME",
    "SHELL",
    "LANG",
    "LC_ALL",
    "LC_CTYPE",
    "TZ",
    "SSL_CERT_FILE",
    "SSL_CERT_DIR",
];

/// The error says why the agent cannot work at all, and the fix.
pub(super) fn build(agent: &AgentSettings, private: &Private, folder: &Folder) -> Result<Command, String> {
    let preset = preset::of(agent.runtime);
    let name = agent
        .command
        .first()
        .map(String::as_str)
        .or(preset.map(|preset| preset.program))
        .unwrap_or_default();
    let arguments = agent.command.get(1..).unwrap_or_default();
    let program = find_program(name).ok_or_else(|| match preset {
        Some(preset) => format!(
            "The command {name} was not found. Install it with: npm install -g {}",
            preset.package
        ),
        None => format!("The command {name} was not found or cannot be run. Install it, or correct `command`."),
    })?;

    let mut variables: Vec<(&str, OsString)> = BASE_VARIABLES
        .iter()
        .filter_map(|name| Some((*name, env::var_os(name)?)))
        .collect();
    for name in &agent.env {
        let value = env::var_os(name).filter(|value| !value.is_empty());
        let unset = || format!("{name} is in the agent's `env` but is not set. Set it and restart, or take it out.");
        variables.push((name, value.ok_or_else(unset)?));
    }
    let set_by_preset = preset::environment(agent.runtime, &agent.env, folder);
    variables.extend(set_by_preset.into_iter().map(|(name, value)| (name, value.into())));

    let mut command = match agent.isolation {
        Isolation::None => Command::new(&program),
        Isolation::Bubblewrap => {
            let bwrap = find_program("bwrap").ok_or_else(|| format!("bwrap was not found. {}", sandbox::FIX))?;
            let paths = Paths {
                root: &folder.root,
                git_paths: &folder.git_paths,
                readable: &agent.readable,
                writable: &agent.writable,
                hidden: &agent.hidden,
            };
            let mut sandbox = Sandbox::new(private, &paths)?;
            sandbox.show_program(&program, arguments);
            if let Some(state) = preset.map(|preset| &preset.state) {
                let passed = variables
                    .iter()
                    .find(|(name, _)| *name == state.variable)
                    .map(|(_, path)| path.into());
                if let Some(own) = passed.or_else(|| Some(env::home_dir()?.join(state.folder))) {
                    sandbox.lend_state(&own, state);
                }
                variables.push((state.variable, sandbox::STATE_FOLDER.into()));
            }
            let mut command = Command::new(bwrap);
            command.args(sandbox.arguments(&folder.cwd)).arg("--").arg(&program);
            command
        }
    };
    command
        .args(arguments)
        .current_dir(&folder.cwd)
        .env_clear()
        .envs(variables);
    Ok(command)
}

fn find_program(name: &str) -> Option<PathBuf> {
    let runs = |path: &PathBuf| path.is_file() && rustix::fs::access(path, Access::EXEC_OK).is_ok();
    if Path::new(name).is_absolute() {
        return Some(PathBuf::from(name)).filter(runs);
    }
    search_path().into_iter().map(|folder| folder.join(name)).find(runs)
}
