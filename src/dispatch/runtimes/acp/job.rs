//! The job that starts an agent: its program, an allow-listed environment, and the services that it needs.

use std::env;

use super::preset::{self, Preset};
use crate::dispatch::settings::AgentSettings;
use crate::model::variable_name;
use crate::sandbox::{Destination, Job, Site, find_program};

/// The error says why the agent cannot work at all, and the fix.
pub(super) fn build(agent: &AgentSettings, site: Site, mark: String) -> Result<Job, String> {
    let preset = preset::of(agent.runtime);
    let name = agent.command.first().map(String::as_str);
    let name = name.or(preset.map(|preset| preset.program)).unwrap_or_default();
    let program = find_program(name).ok_or_else(|| not_found(name, preset))?;
    let mut job = Job::new(program, agent.command.get(1..).unwrap_or_default().into(), site, mark);
    for name in &agent.env {
        let value = env::var_os(name).filter(|value| !value.is_empty());
        let unset = || {
            let name = variable_name(name);
            format!("{name} is in the agent's `env` but is not set. Set it and restart, or take it out.")
        };
        let value = value.ok_or_else(unset)?;
        if name.ends_with("_BASE_URL") {
            job.services.extend(value.to_str().and_then(Destination::of_url));
        }
        job.variables.insert(name.clone(), value);
    }
    Ok(job)
}

fn not_found(name: &str, preset: Option<&Preset>) -> String {
    match preset {
        Some(preset) => format!(
            "The command {name} was not found. Install it with: npm install -g {}",
            preset.package
        ),
        None => format!("The command {name} was not found or cannot be run. Install it, or correct `command`."),
    }
}
