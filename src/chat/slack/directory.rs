//! Who people are, which channels are shared, and who is in each user group. No event says any of this reliably.

use std::sync::Arc;
use std::time::{Duration, Instant};

use serde_json::{Value, json};

use super::api::{Api, Failure};
use super::wire::{SLACK, items, text};
use crate::chat::recent::Recent;
use crate::model::RoleId;

/// How long an answer is trusted, unless an event says that it is out of date.
const FRESH: Duration = Duration::from_secs(60);
const MAX_MEMBER_PAGES: usize = 100;

pub(super) struct Directory {
    api: Arc<Api>,
    /// The answer to `auth.test`.
    pub me: Value,
    answers: Recent<String, Option<(Instant, Arc<Value>)>>,
}

pub(super) struct Person {
    pub name: String,
    pub is_outsider: bool,
    pub time_zone: Option<String>,
}

pub(super) struct Channel {
    pub has_bot: bool,
    pub is_shared: bool,
}

impl Directory {
    pub(super) fn new(api: Arc<Api>, me: Value) -> Self {
        Self {
            api,
            me,
            answers: Recent::default(),
        }
    }

    pub(super) async fn person(&self, id: &str) -> Result<Person, Failure> {
        let user = &self.look_up(id, "users.info", json!({ "user": id })).await?["user"];
        let is_same = |theirs: &Value, ours: &Value| !text(ours).is_empty() && theirs == ours;
        // In Enterprise Grid, a colleague may be from another workspace.
        let is_ours = is_same(&user["team_id"], &self.me["team_id"])
            || is_same(&user["enterprise_user"]["enterprise_id"], &self.me["enterprise_id"]);
        let names = [
            &user["profile"]["display_name"],
            &user["profile"]["real_name"],
            &user["name"],
        ]
        .map(text);
        Ok(Person {
            name: names.into_iter().find(|name| !name.is_empty()).unwrap_or(id).to_owned(),
            is_outsider: !is_ours || user["deleted"] == true,
            time_zone: user["tz"].as_str().map(str::to_owned),
        })
    }

    /// A channel that the bot cannot see counts as shared, since it may be.
    pub(super) async fn channel(&self, id: &str) -> Result<Channel, Failure> {
        match self.look_up(id, "conversations.info", json!({ "channel": id })).await {
            Ok(answer) => Ok(Channel {
                has_bot: answer["channel"]["is_member"] == true,
                is_shared: ["is_ext_shared", "is_pending_ext_shared"]
                    .iter()
                    .any(|it| answer["channel"][it] == true),
            }),
            Err(failure) if failure.is("channel_not_found") => Ok(Channel {
                has_bot: false,
                is_shared: true,
            }),
            Err(failure) => Err(failure),
        }
    }

    pub(super) async fn roles_of(&self, user: &str) -> Result<Vec<RoleId>, Failure> {
        let groups = match self
            .look_up("groups", "usergroups.list", json!({ "include_users": true }))
            .await
        {
            // A free workspace has none.
            Err(failure) if failure.is("paid_only") || failure.is("plan_upgrade_required") => return Ok(Vec::new()),
            groups => groups?,
        };
        let held = items(&groups["usergroups"])
            .iter()
            .filter(|group| items(&group["users"]).iter().any(|it| it == user));
        Ok(held.map(|group| RoleId::new(SLACK, text(&group["id"]))).collect())
    }

    pub(super) async fn is_in(&self, channel: &str, user: &str) -> Result<bool, Failure> {
        let mut cursor = None;
        for _ in 0..MAX_MEMBER_PAGES {
            let asked = json!({ "channel": channel, "limit": 999, "cursor": cursor });
            let page = self.api.call("conversations.members", asked).await?;
            if items(&page["members"]).iter().any(|member| member == user) {
                return Ok(true);
            }
            match next_cursor(&page) {
                None => break,
                next => cursor = next,
            }
        }
        Ok(false)
    }

    pub(super) async fn dm_with(&self, user: &str) -> Result<String, Failure> {
        let opened = self
            .look_up(&format!("dm {user}"), "conversations.open", json!({ "users": user }))
            .await?;
        Ok(text(&opened["channel"]["id"]).to_owned())
    }

    pub(super) fn forget(&self, id: &str) {
        self.answers.insert(id.to_owned(), None);
    }

    pub(super) fn forget_groups(&self) {
        self.forget("groups");
    }

    async fn look_up(&self, key: &str, method: &str, arguments: Value) -> Result<Arc<Value>, Failure> {
        let key = key.to_owned();
        if let Some((_, answer)) = self.answers.get(&key).flatten().filter(|(at, _)| at.elapsed() < FRESH) {
            return Ok(answer);
        }
        let answer = Arc::new(self.api.call(method, arguments).await?);
        self.answers.insert(key, Some((Instant::now(), Arc::clone(&answer))));
        Ok(answer)
    }
}

pub(super) fn next_cursor(page: &Value) -> Option<String> {
    page["response_metadata"]["next_cursor"]
        .as_str()
        .filter(|cursor| !cursor.is_empty())
        .map(str::to_owned)
}
