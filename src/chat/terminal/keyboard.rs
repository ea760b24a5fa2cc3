//! Reading messages, one a line. Both ways of doing it block, so each has a thread.

use std::io::{self, BufRead, Read, Write};
use std::path::PathBuf;
use std::thread;

use rustix::termios::{OptionalActions, Termios, tcgetattr, tcsetattr};
use rustyline::DefaultEditor;
use rustyline::error::ReadlineError;
use tokio::sync::mpsc;

const PROMPT: &str = "workboard> ";
const BRACKETED_PASTE_OFF: &str = "\x1b[?2004l";
/// Past the longest message that the grammar takes, so a line that is cut here is refused, not misread.
const LONGEST_LINE: u64 = 128 * 1024;

pub(super) struct Keyboard {
    lines: mpsc::Receiver<io::Result<String>>,
    /// Tells the editor that the last answer is on the screen, so that it may prompt again.
    ready: Option<mpsc::Sender<()>>,
    /// The terminal's settings before the editor changed them.
    settings: Option<Termios>,
}

impl Keyboard {
    /// With line editing, and history kept in the file `history`.
    pub(super) fn editing(mut editor: DefaultEditor, history: PathBuf) -> Self {
        let settings = tcgetattr(io::stdin()).ok();
        let ((typed, lines), (ready, mut turn)) = (mpsc::channel(1), mpsc::channel(1));
        thread::spawn(move || {
            // History is a convenience: there is none at first, and its folder may be read-only.
            let _ = editor.load_history(&history);
            while turn.blocking_recv().is_some() {
                let line = match editor.readline(PROMPT) {
                    Err(ReadlineError::Eof) => break,
                    Err(ReadlineError::Interrupted) => Ok(String::new()),
                    read => read.map_err(io::Error::other),
                };
                if let Ok(line) = &line {
                    let _ = editor
                        .add_history_entry(line)
                        .and_then(|_| editor.append_history(&history));
                }
                if typed.blocking_send(line).is_err() {
                    break;
                }
            }
        });
        Self {
            lines,
            ready: Some(ready),
            settings,
        }
    }

    pub(super) fn piped() -> Self {
        let (typed, lines) = mpsc::channel(64);
        thread::spawn(move || {
            let mut input = io::stdin().lock();
            while let Some(line) = read_line(&mut input).transpose() {
                if typed.blocking_send(line).is_err() {
                    break;
                }
            }
        });
        Self {
            lines,
            ready: None,
            settings: None,
        }
    }

    /// `None` at the end of input.
    pub(super) async fn next_line(&mut self) -> Option<io::Result<String>> {
        if let Some(ready) = &self.ready {
            ready.send(()).await.ok()?;
        }
        self.lines.recv().await
    }
}

impl Drop for Keyboard {
    /// A signal can end the program in the middle of a prompt, where the editor has turned off echo.
    fn drop(&mut self) {
        let at_prompt =
            |before: &Termios| tcgetattr(io::stdin()).is_ok_and(|now| now.local_modes != before.local_modes);
        if let Some(before) = self.settings.take().filter(at_prompt) {
            // These fail only if the terminal has gone.
            let _ = tcsetattr(io::stdin(), OptionalActions::Now, &before);
            let _ = writeln!(io::stdout(), "{BRACKETED_PASTE_OFF}");
        }
    }
}

fn read_line(input: &mut impl BufRead) -> io::Result<Option<String>> {
    let mut line = Vec::new();
    if input.take(LONGEST_LINE).read_until(b'\n', &mut line)? == 0 {
        return Ok(None);
    }
    if line.len() as u64 == LONGEST_LINE && !line.ends_with(b"\n") {
        input.skip_until(b'\n')?;
        return Ok(Some(String::from_utf8_lossy(&line).into_owned()));
    }
    String::from_utf8(line)
        .map(Some)
        .map_err(|error| io::Error::new(io::ErrorKind::InvalidData, error))
}
