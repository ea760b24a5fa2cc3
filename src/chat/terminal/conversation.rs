//! The loop: read a message, answer it.

use std::io::{self, IsTerminal};
use std::path::PathBuf;

use futures_util::future::BoxFuture;
use rustyline::DefaultEditor;

use super::keyboard::Keyboard;
use super::screen::Screen;
use crate::auth::Sender;
use crate::commands::{Admission, Commands, Input, Pressed};
use crate::present::{Reply, Tone};

const GREETING: &str = "Try `create Fix the login test`, `list` or `help`. Ctrl-D leaves.";

type HandOver = dyn Fn(String) -> BoxFuture<'static, Option<Reply>> + Send + Sync;

pub(crate) struct Terminal {
    keyboard: Keyboard,
    screen: Screen,
}

impl Terminal {
    /// `history` is the file that keeps what a person typed. Piped input is not kept.
    pub(crate) fn open(history: PathBuf) -> io::Result<Self> {
        if !io::stdin().is_terminal() {
            return Ok(Self {
                keyboard: Keyboard::piped(),
                screen: Screen::default(),
            });
        }
        let mut editor = DefaultEditor::new().map_err(io::Error::other)?;
        // There is no printer if the output is redirected or the terminal is dumb. Then there is no prompt to redraw
        // either.
        let screen = editor
            .create_external_printer()
            .map_or_else(|_| Screen::default(), Screen::above);
        screen.show(&Reply::saying(Tone::Neutral, GREETING))?;
        Ok(Self {
            keyboard: Keyboard::editing(editor, history),
            screen,
        })
    }

    pub(crate) fn screen(&self) -> Screen {
        self.screen.clone()
    }

    /// Answers each message in turn, until the input ends. A message about workers goes to `hand_over` first,
    /// which returns an answer if another process runs the workers.
    pub(crate) async fn converse(
        mut self,
        commands: &Commands,
        sender: &Sender,
        hand_over: &HandOver,
    ) -> io::Result<()> {
        while let Some(line) = self.keyboard.next_line().await {
            let reply = match line.as_deref().map(str::trim) {
                Ok("") => continue,
                Ok("exit" | "quit") => break,
                Ok(message) => self.answer(commands, sender, hand_over, message).await,
                Err(error) if error.kind() == io::ErrorKind::InvalidData => {
                    Reply::saying(Tone::Refusal, "That line is not UTF-8 text, so it was skipped.")
                }
                Err(_) => return line.map(drop),
            };
            self.screen.show(&reply)?;
        }
        Ok(())
    }

    async fn answer(&self, commands: &Commands, sender: &Sender, hand_over: &HandOver, message: &str) -> Reply {
        let button = self.screen.button(message);
        let input = button.as_deref().map_or(Input::Text(message), |id| Input::Press {
            id,
            on: Pressed::Private,
        });
        let admission = commands.admit(sender, input);
        if button.is_none()
            && matches!(&admission, Admission::Admitted(admitted) if admitted.concerns_workers())
            && let Some(reply) = hand_over(message.to_owned()).await
        {
            return reply;
        }
        commands.conclude(admission).await.0
    }
}
