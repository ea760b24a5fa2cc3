//! For `doctor`: runs real commands in an agent's sandbox, to see that its toolchains work there.

use std::sync::Arc;
use std::time::Duration;

use tokio::process::Command;

use super::preset;
use crate::dispatch::settings::AgentSettings;
use crate::sandbox::{self, Job, Launcher, NobodyToAsk, Site, find_program};

const TIME_LIMIT: Duration = Duration::from_secs(60);

/// A program, the argument that makes it say its version, and the file by which a project shows that it needs it.
const TOOLCHAINS: &[(&str, &str, &str)] = &[
    ("git", "--version", ".git"),
    ("node", "--version", "package.json"),
    ("npm", "--version", "package-lock.json"),
    ("cargo", "--version", "Cargo.toml"),
    ("python3", "--version", "pyproject.toml"),
    ("go", "version", "go.mod"),
    ("ruby", "--version", "Gemfile"),
    ("java", "-version", "pom.xml"),
];

/// `Ok` says what works and what falls short. `Err` says what is broken, and the fix.
pub(super) async fn try_sandbox(
    agent: &AgentSettings,
    launcher: &Launcher,
    site: &Site,
    mark: &str,
) -> Result<String, String> {
    let policy = agent.policy();
    let failure_of = async |script: &str| {
        let job = Job::shell(script, site.clone(), mark.into());
        let run = launcher.run(&policy, job, Arc::new(NobodyToAsk), TIME_LIMIT).await;
        let run = run.map_err(|error| error.to_string())?;
        let said = format!("{}\n{}", run.exit.stderr.trim(), run.stdout);
        let first_line = said.trim().lines().next().unwrap_or("no output").to_owned();
        Ok::<_, String>((!run.exit.status.is_some_and(|status| status.success())).then_some(first_line))
    };
    if let Some(said) = failure_of("touch file ~/file /tmp/file").await? {
        return Err(format!(
            "A command cannot write in its sandbox ({said}). Check the free space, and `memory_mb`."
        ));
    }
    if preset::nests_a_sandbox(agent)
        && let Some(said) = failure_of("bwrap --unshare-user --unshare-pid --ro-bind / / true").await?
    {
        return Err(format!(
            "Codex's own sandbox cannot start inside ours ({said}), so each of its commands would fail. On Ubuntu, use \
             the AppArmor profile in deploy/apparmor/bwrap. Or set mode = \"agent-full-access\", which leaves only ours."
        ));
    }

    let (mut working, mut notes) = (vec!["sh"], sandbox::weaknesses().await);
    for (name, argument, sign) in TOOLCHAINS {
        let problem = match find_program(name) {
            None => format!(
                "{name} is not on PATH. Install it, or add its folder to the PATH that workboard is started with"
            ),
            Some(path) => match failure_of(&format!("{name} {argument}")).await? {
                Some(said) => {
                    format!(
                        "{} fails in the sandbox ({said}). Add the folder that it needs to `readable`",
                        path.display()
                    )
                }
                None => {
                    working.push(name);
                    continue;
                }
            },
        };
        if agent
            .workspace
            .as_ref()
            .is_some_and(|workspace| workspace.join(sign).exists())
        {
            return Err(format!("Its workspace has {sign}, but {problem}."));
        }
        notes.extend(find_program(name).map(|_| problem));
    }
    notes.insert(0, format!("Its sandbox runs {}", working.join(", ")));
    Ok(notes.join(". "))
}

/// What to do, if the Node on `PATH` is too old for the agent's preset. Another `command` may bring a Node of its own.
pub(super) async fn old_node(agent: &AgentSettings) -> Option<String> {
    let (preset, node) = (
        preset::of(agent.runtime).filter(|_| agent.command.is_empty())?,
        find_program("node")?,
    );
    let asked = Command::new(&node).arg("--version").kill_on_drop(true).output();
    let printed = tokio::time::timeout(TIME_LIMIT, asked).await.ok()?.ok()?.stdout;
    let major: u32 = str::from_utf8(&printed)
        .ok()?
        .strip_prefix('v')?
        .split('.')
        .next()?
        .parse()
        .ok()?;
    (major < preset::OLDEST_NODE).then(|| {
        format!(
            "{} needs Node {} or later, and {} is Node {major}. Put a newer one first on PATH.",
            preset.program,
            preset::OLDEST_NODE,
            node.display()
        )
    })
}
