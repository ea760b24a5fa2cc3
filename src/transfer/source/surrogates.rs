//! JavaScript cuts text by UTF-16 units, so OpenClaw's JSON can hold half of an emoji, as in `"\ud83d…"`.
//!
//! No Rust string can hold that. Each such escape becomes `\ufffd`, which is as long, so errors keep their place.

use std::io::{self, Read};

use serde_json::Value;

const ESCAPE: usize = r"\ud83d".len();
const CHUNK: u64 = 64 * 1024;

pub(super) fn parse(mut json: Vec<u8>) -> serde_json::Result<Value> {
    mend(&mut json, true);
    serde_json::from_slice(&json)
}

/// Mends `json` as far as it can without seeing what follows, and returns how far that is.
fn mend(json: &mut [u8], is_whole: bool) -> usize {
    let mut at = 0;
    while let Some(offset) = json
        .get(at..)
        .and_then(|rest| rest.iter().position(|&byte| byte == b'\\'))
    {
        at += offset;
        if !is_whole && json.len() - at < 2 * ESCAPE {
            return at;
        }
        at += match (unit(json, at), unit(json, at + ESCAPE)) {
            (Some(0xD800..=0xDBFF), Some(0xDC00..=0xDFFF)) => 2 * ESCAPE,
            (Some(0xD800..=0xDFFF), _) => {
                json[at..at + ESCAPE].copy_from_slice(br"\ufffd");
                ESCAPE
            }
            _ => 2,
        };
    }
    json.len()
}

fn unit(json: &[u8], at: usize) -> Option<u16> {
    let digits = json.get(at..at + ESCAPE)?.strip_prefix(br"\u")?;
    u16::from_str_radix(str::from_utf8(digits).ok()?, 16).ok()
}

/// A stream of JSON, mended.
pub(super) struct Mended<R> {
    input: R,
    buffer: Vec<u8>,
    /// The part of `buffer` that is mended and not yet read.
    ready: std::ops::Range<usize>,
}

impl<R: Read> Mended<R> {
    pub(super) fn new(input: R) -> Self {
        Self {
            input,
            buffer: Vec::new(),
            ready: 0..0,
        }
    }
}

impl<R: Read> Read for Mended<R> {
    fn read(&mut self, out: &mut [u8]) -> io::Result<usize> {
        if self.ready.is_empty() {
            self.buffer.drain(..self.ready.end);
            self.ready = 0..0;
            let got = self.input.by_ref().take(CHUNK).read_to_end(&mut self.buffer)?;
            self.ready = 0..mend(&mut self.buffer, (got as u64) < CHUNK);
        }
        let count = (&self.buffer[self.ready.clone()]).read(out)?;
        self.ready.start += count;
        Ok(count)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const WRITTEN: &str = r"\ud83d\ude80 \ud83d… \ude80 \\ud83d \ud83d\ud83d\ude80\n\ud83d";
    const MEANT: &str = "🚀 \u{fffd}… \u{fffd} \\ud83d \u{fffd}🚀\n\u{fffd}";

    #[test]
    fn only_halves_are_replaced() {
        assert_eq!(parse(format!("\"{WRITTEN}\"").into()).unwrap(), MEANT);
    }

    #[test]
    fn it_does_not_matter_where_a_chunk_ends() {
        for before_the_end in 0..WRITTEN.len() + 2 {
            let padding = "x".repeat(CHUNK as usize - before_the_end);
            let json = format!("\"{padding}{WRITTEN}\"");
            let read: String = serde_json::from_reader(io::BufReader::new(Mended::new(json.as_bytes()))).unwrap();
            assert_eq!(read.strip_prefix(&padding), Some(MEANT));
        }
    }
}
