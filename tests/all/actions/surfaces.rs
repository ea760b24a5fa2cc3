//! How each surface shows a card, and how a person acts on it there.

use serde_json::{Value, json};

use super::{Deed, NOTE};
use crate::support::agent::attempts;
use crate::support::discord::{Discord, Message, Person};
use crate::support::gateway::Rpc;
use crate::support::git::checkout;
use crate::support::team::Team;
use crate::web::site::{Site, attributes};

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Surface {
    Buttons,
    Slash,
    Terminal,
    Web,
    Rpc,
}

impl Surface {
    pub fn is_typed(self) -> bool {
        matches!(self, Self::Slash | Self::Terminal)
    }

    pub(super) fn offers(self, deed: Deed) -> bool {
        !matches!(self, Self::Buttons | Self::Rpc) || !matches!(deed, Deed::ClearStartTime | Deed::ReadTranscript)
    }
}

impl Deed {
    pub(super) fn takes_words(self) -> bool {
        matches!(self, Self::RequestChanges | Self::Answer)
    }

    fn label(self) -> String {
        if self == Self::RequestChanges {
            "Request changes".into()
        } else {
            format!("{self:?}")
        }
    }

    fn verb(self) -> &'static str {
        match self {
            Self::Start => "start",
            Self::Stop => "stop",
            Self::Approve => "approve",
            Self::RequestChanges | Self::Answer | Self::Retry => "retry",
            Self::ClearStartTime => "edit",
            Self::ReadTranscript => "log",
        }
    }

    fn option(self) -> Option<(&'static str, &'static str)> {
        if self == Self::ClearStartTime {
            Some(("at", "none"))
        } else {
            self.takes_words().then_some(("note", NOTE))
        }
    }
}

/// What a person has before them.
pub enum Looked {
    Message(Box<Message>),
    Slash,
    Terminal,
    Page(String),
    Json(Value),
}

pub struct Rig {
    pub site: Site,
    discord: Discord,
    reader: Rpc,
    writer: Rpc,
}

impl Rig {
    pub async fn new() -> Self {
        let Team { discord, install } = Team::new().await;
        checkout(&install.root().join("shop"), &[("README.md", "A shop\n")]);
        install.configure("[dispatch]\nmax_running = 9\nstop_grace_seconds = 1");
        install.add_agent("builder", "workspace = 'shop'\nrequire_review = true\nslots = 9");
        let gateway = crate::support::gateway::Gateway::on(install).await;
        discord.connected_after(0).await;
        let (reader, writer) = (gateway.rpc("read").await, gateway.rpc("write").await);
        Self {
            site: Site::of(gateway),
            discord,
            reader,
            writer,
        }
    }

    fn person(&self, access: &str) -> Person<'_> {
        if access == "write" {
            self.discord.user("bo").with_role("ops")
        } else {
            self.discord.user("cy")
        }
    }

    pub(super) async fn look(&self, surface: Surface, deed: Deed, card: &str) -> Looked {
        match surface {
            Surface::Buttons => {
                let shown = self
                    .person("write")
                    .slash("show", &[("card", card), ("share", "true")])
                    .await;
                Looked::Message(Box::new(shown.message().clone()))
            }
            Surface::Slash => Looked::Slash,
            Surface::Terminal => Looked::Terminal,
            Surface::Web => {
                let rest = if deed == Deed::ClearStartTime { "/edit" } else { "" };
                Looked::Page(
                    self.site
                        .guest("write")
                        .await
                        .page(&format!("/cards/{card}{rest}"))
                        .await,
                )
            }
            Surface::Rpc => Looked::Json(self.site.install.card(card)),
        }
    }

    /// Returns the answer, or the refusal.
    pub(super) async fn act(&self, looked: &Looked, deed: Deed, card: &str, access: &str) -> String {
        match looked {
            Looked::Message(message) => {
                let person = self.person(access);
                let answer = person.press(message, &deed.label()).await;
                if answer.modal.is_some() {
                    person.submit(&answer, &[NOTE]).await.text()
                } else {
                    answer.text()
                }
            }
            Looked::Slash => {
                let options: Vec<_> = [("card", card)].into_iter().chain(deed.option()).collect();
                self.person(access).slash(deed.verb(), &options).await.text()
            }
            Looked::Terminal => {
                let option = deed
                    .option()
                    .map(|(name, value)| format!("--{name} {value}"))
                    .unwrap_or_default();
                let role = if access == "write" { "owner" } else { "reader" };
                self.site
                    .install
                    .run_with_input(&["chat", "--as", role], format!("{} {card} {option}", deed.verb()))
                    .stdout
            }
            Looked::Page(page) => self.act_on_page(page, deed, card, access).await,
            Looked::Json(shown) => {
                let commit = attempts(shown)
                    .last()
                    .map(|attempt| &attempt["headCommit"])
                    .filter(|_| deed == Deed::Approve);
                let seen = json!({ "attempt": attempts(shown).len(), "commit": commit });
                let params = json!({ "id": card, "seen": seen, "note": deed.takes_words().then_some(NOTE) });
                let rpc = if access == "write" { &self.writer } else { &self.reader };
                format!("{:?}", rpc.call(&format!("cards.{}", deed.verb()), params).await)
            }
        }
    }

    async fn act_on_page(&self, page: &str, deed: Deed, card: &str, access: &str) -> String {
        let guest = self.site.guest(access).await;
        let hidden = |form: &str, name: &str| {
            let form = page.split(&format!(" id=\"{form}\"")).nth(1).unwrap_or(page);
            attributes(form.split(&format!("name=\"{name}\"")).nth(1).unwrap(), "value", "").remove(0)
        };
        let (route, fields) = match deed {
            Deed::ReadTranscript => {
                let links = attributes(page, "href", &format!("/cards/{card}/attempts/"));
                return guest.get(links.last().unwrap()).await.text().await.unwrap();
            }
            Deed::ClearStartTime => {
                let mut fields: Vec<(String, String)> =
                    serde_json::from_str::<std::collections::BTreeMap<_, _>>(&hidden("", "base"))
                        .unwrap()
                        .into_iter()
                        .collect();
                fields.retain(|(name, _)| name != "scheduledAt");
                fields.push(("base".into(), hidden("", "base")));
                ("edit", fields)
            }
            _ if deed.takes_words() => (
                "reply",
                vec![
                    ("seen".into(), hidden("comment", "seen")),
                    ("comment".into(), NOTE.into()),
                ],
            ),
            _ => (deed.verb(), vec![("seen".into(), hidden(deed.verb(), "seen"))]),
        };
        let fields: Vec<_> = fields
            .iter()
            .map(|(name, value)| (name.as_str(), value.as_str()))
            .collect();
        guest
            .post(&format!("/cards/{card}/{route}"), &fields)
            .await
            .1
            .to_string()
    }
}
