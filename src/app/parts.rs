//! What every subcommand shares. Making these starts no thread and opens no socket.

use std::sync::Arc;

use super::config::Config;
use crate::auth::{Gate, Grant, Sender};
use crate::chat::Chat;
use crate::commands::Commands;
use crate::dispatch::Dispatcher;
use crate::gateway::Services;
use crate::model::{Access, Result};
use crate::store::Store;

pub struct Parts {
    pub config: Config,
    pub store: Store,
    pub gate: Arc<Gate>,
    /// Starts no worker until it is run.
    pub dispatcher: Dispatcher,
    pub commands: Commands,
    pub(super) chat: Arc<Chat>,
}

impl Parts {
    pub fn open(config: Config) -> anyhow::Result<Self> {
        let store = Store::open(&config.database()?)?;
        let gate = Arc::new(store.gate(config.policy()));
        let (settings, agents) = (config.dispatch.clone(), config.agents.clone());
        let dispatcher = Dispatcher::new(store.clone(), gate.system(), settings, agents, config.file.as_deref());
        let commands = Commands::new(store.clone(), Arc::clone(&gate), dispatcher.clone());
        Ok(Self {
            chat: Arc::new(Chat::new(store.clone(), Arc::clone(&gate), commands.clone())),
            config,
            store,
            gate,
            dispatcher,
            commands,
        })
    }

    pub fn services(&self) -> Services {
        Services::new(self.store.clone(), Arc::clone(&self.gate), self.dispatcher.clone())
    }

    /// Whoever runs the program can open the file anyway, and so acts as an owner.
    pub fn local_grant(&self) -> Result<Grant> {
        self.gate.admit(&Sender::Local { reader: false }, Access::Owner)
    }
}
