//! What a worker said and did, scrubbed and bounded.

use crate::dispatch::scrub::Scrubber;

/// The newest bytes kept of a transcript.
const TRANSCRIPT_BYTES: usize = 64 * 1024;
/// The newest bytes kept of one message.
const MESSAGE_BYTES: usize = 16 * 1024;
/// The bytes kept of one step.
const STEP_BYTES: usize = 400;
const CUT_MARK: &str = "[earlier output left out]\n";

pub(crate) struct Transcript {
    scrubber: Scrubber,
    /// Whole messages and steps, scrubbed.
    settled: String,
    /// The message being written. A secret may span its chunks, so it is scrubbed only when read.
    open: String,
    last_message: String,
    last_step: String,
    steps: u32,
    cut: bool,
}

impl Transcript {
    pub(crate) fn new(scrubber: Scrubber) -> Self {
        let (settled, open, last_message, last_step) = Default::default();
        Self {
            scrubber,
            settled,
            open,
            last_message,
            last_step,
            steps: 0,
            cut: false,
        }
    }

    pub(crate) fn say(&mut self, chunk: &str) {
        self.open.push_str(chunk);
        if self.open.len() > 2 * MESSAGE_BYTES {
            self.open = newest(&self.scrubber.scrub(&self.open), MESSAGE_BYTES).to_owned();
            self.cut = true;
        }
    }

    pub(crate) fn step(&mut self, step: &str) {
        self.end_message();
        let step = self.scrubber.scrub(step);
        self.last_step = step[..step.floor_char_boundary(STEP_BYTES)].replace('\n', " ");
        self.steps = self.steps.saturating_add(1);
        self.settle(&format!("> {}", self.last_step));
    }

    pub(crate) fn end_message(&mut self) {
        let open = std::mem::take(&mut self.open);
        if !open.trim().is_empty() {
            self.last_message = self.scrubber.scrub(open.trim()).into_owned();
            self.settle(&self.last_message.clone());
        }
    }

    fn settle(&mut self, entry: &str) {
        self.settled.push_str(entry);
        self.settled.push('\n');
        if self.settled.len() > 2 * TRANSCRIPT_BYTES {
            self.settled = newest(&self.settled, TRANSCRIPT_BYTES).to_owned();
            self.cut = true;
        }
    }

    /// The open message without its last word, which may be the first half of a secret.
    fn open_words(&self) -> String {
        let scrubbed = self.scrubber.scrub(&self.open);
        scrubbed
            .trim_end_matches(|c: char| c.is_ascii_graphic())
            .trim()
            .to_owned()
    }

    pub(crate) fn last_message(&self) -> String {
        Some(self.open_words())
            .filter(|words| !words.is_empty())
            .unwrap_or_else(|| self.last_message.clone())
    }

    pub(crate) fn last_step(&self) -> &str {
        &self.last_step
    }

    pub(crate) fn steps(&self) -> u32 {
        self.steps
    }

    pub(crate) fn text(&self) -> String {
        let all = self.settled.clone() + &self.open_words();
        let mark = if self.cut || all.len() > TRANSCRIPT_BYTES {
            CUT_MARK
        } else {
            ""
        };
        format!("{mark}{}", newest(&all, TRANSCRIPT_BYTES).trim_end())
    }
}

/// The end of `text`, at most `bytes` long.
pub(super) fn newest(text: &str, bytes: usize) -> &str {
    &text[text.ceil_char_boundary(text.len().saturating_sub(bytes))..]
}

#[cfg(test)]
mod tests {
    use super::*;

    fn transcript() -> Transcript {
        Transcript::new(Scrubber::of([("API_KEY", "sk-very-secret".to_owned())]))
    }

    #[test]
    fn a_secret_split_over_chunks_never_shows() {
        let mut transcript = transcript();
        transcript.say("the key is sk-very");
        assert_eq!(transcript.text(), "the key is");
        transcript.say("-secret, really");
        transcript.step("echo sk-very-secret");
        assert_eq!(transcript.text(), "the key is [redacted], really\n> echo [redacted]");
    }

    #[test]
    fn a_flood_keeps_its_end_and_says_so() {
        let mut transcript = transcript();
        for _ in 0..200 {
            transcript.say(&"請求書".repeat(5000));
            transcript.step(&"請".repeat(5000));
        }
        transcript.say("the end");
        transcript.end_message();
        let text = transcript.text();
        assert!(text.starts_with(CUT_MARK) && text.ends_with("the end"));
        assert!(text.len() <= TRANSCRIPT_BYTES + CUT_MARK.len());
        assert_eq!(transcript.last_message(), "the end");
    }
}
