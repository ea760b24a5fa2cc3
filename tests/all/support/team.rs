//! An installation whose bot talks to the fake Discord.
//!
//! `ada` owns the application, the role `ops` may write, and `#general` is bound to the default board.

use super::discord::{Discord, TOKEN, id_of};
use super::install::Install;
use super::process::Process;

pub struct Team {
    pub discord: Discord,
    pub install: Install,
}

impl Team {
    pub async fn new() -> Self {
        Self::with("", 1_000_000).await
    }

    /// `discord_settings` is more TOML for the `[discord]` section.
    pub async fn with(discord_settings: &str, commands_per_minute: u32) -> Self {
        let (discord, mut install) = (Discord::start().await, Install::new());
        install.set_env("DISCORD_TOKEN", TOKEN);
        install.configure(&format!(
            "[discord]\napi_base = {:?}\n{discord_settings}",
            discord.url()
        ));
        install.configure(&format!("[limits]\ncommands_per_minute = {commands_per_minute}"));
        install.configure("[gateway]\nlisten = \"127.0.0.1:0\"");
        let ops = id_of("ops");
        install.configure(&format!(
            "[[auth.grants]]\nto = \"discord:role:{ops}\"\nscopes = [\"operator.write\"]"
        ));
        let team = Self { discord, install };
        team.bind("general", "default");
        team
    }

    pub fn bind(&self, channel: &str, board: &str) {
        self.install.configure(&format!(
            "[[channels]]\nid = \"discord:{}\"\nboard = {board:?}",
            id_of(channel)
        ));
    }

    /// Binds a channel in which only the holders of a role may read.
    pub fn bind_for_readers(&self, channel: &str, board: &str, role: &str) {
        self.bind(channel, board);
        self.install
            .configure(&format!("readers = [\"discord:role:{}\"]", id_of(role)));
    }

    /// Starts `workboard serve` and waits until the bot is connected.
    pub async fn serve(&self) -> Process {
        let logins = self.discord.with(|world| world.gateway.logins());
        let server = self.install.serve().await;
        self.discord.connected_after(logins).await;
        server
    }
}
