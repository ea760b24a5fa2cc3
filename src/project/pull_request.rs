//! Pushing a card's branch and opening a pull request for it, with GitHub's `gh`.

use super::error::{GitError, ProjectError, Result};
use super::landing::Route;
use crate::sandbox::find_program;

impl Route<'_> {
    /// Returns the pull request's address. Doing this again finds the one that is open.
    pub(crate) async fn open_pull_request(&self, title: &str, body: &str) -> Result<String> {
        let repository = &self.repository;
        let upstream = self
            .base
            .upstream
            .as_ref()
            .ok_or_else(|| ProjectError::NoUpstream(self.target()))?;
        find_program("gh").ok_or(ProjectError::NoGh)?;
        let branch = repository.branch_of(&self.card).await?.name;
        self.push(&upstream.remote, &self.approved.head, &branch).await?;

        let mut arguments = vec![
            "pr".to_owned(),
            "create".to_owned(),
            format!("--head={branch}"),
            format!("--base={}", upstream.branch),
            format!("--title={}", title.replace('\0', "")),
            "--body-file=-".to_owned(),
        ];
        if repository.remotes().len() > 1 {
            // Among several, gh would choose for itself.
            let url = repository.setting(&format!("remote.{}.url", upstream.remote));
            arguments.extend(url.map(|url| format!("--repo={url}")));
        }
        let git = repository
            .git
            .clone()
            .with_variable("GH_PROMPT_DISABLED", "1")
            .with_variable("GH_NO_UPDATE_NOTIFIER", "1");
        let said = match git.run_program("gh", &arguments, body.as_bytes()).await {
            Ok(output) => output.text(),
            Err(GitError::Failed { said, .. }) if said.contains("already exists") => said,
            Err(error) => return Err(error.into()),
        };
        let address = said
            .split_whitespace()
            .rfind(|word| word.starts_with("https://") || word.starts_with("http://"));
        address.map(str::to_owned).ok_or(ProjectError::NoAddress(said.clone()))
    }
}
