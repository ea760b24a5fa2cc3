//! Stops a JSON export at the first record that is over the limit, before the parser has all of it in memory.

use std::io::{self, Read};

use crate::store::{RecordLimit, RecordSize};

/// Records are inside the document's object and inside one of its lists.
const RECORD_DEPTH: usize = 2;

/// It follows only strings and brackets. Whether the JSON is valid is for the parser to say.
pub(super) struct Limited<R> {
    input: R,
    limit: RecordLimit,
    record: RecordSize,
    depth: usize,
    is_in_string: bool,
    is_escaped: bool,
}

impl<R> Limited<R> {
    pub(super) fn new(input: R, limit: RecordLimit) -> Self {
        Self {
            input,
            limit,
            record: RecordSize::default(),
            depth: 0,
            is_in_string: false,
            is_escaped: false,
        }
    }

    /// Returns whether `byte` lies between records.
    fn is_boundary(&mut self, byte: u8) -> bool {
        match byte {
            _ if self.is_escaped => self.is_escaped = false,
            b'"' => self.is_in_string = !self.is_in_string,
            _ if self.is_in_string => self.is_escaped = byte == b'\\',
            b'{' | b'[' => {
                self.depth += 1;
                self.record.values += 1;
                return self.depth <= RECORD_DEPTH;
            }
            b'}' | b']' => {
                self.depth = self.depth.saturating_sub(1);
                return self.depth < RECORD_DEPTH;
            }
            b',' => {
                self.record.values += 1;
                return self.depth <= RECORD_DEPTH;
            }
            _ => {}
        }
        false
    }

    fn check(&self) -> io::Result<()> {
        self.limit.check(self.record).map_err(io::Error::other)
    }
}

impl<R: Read> Read for Limited<R> {
    fn read(&mut self, out: &mut [u8]) -> io::Result<usize> {
        let count = self.input.read(out)?;
        for &byte in &out[..count] {
            if self.is_boundary(byte) {
                self.check()?;
                self.record = RecordSize::default();
            } else {
                self.record.bytes += 1;
            }
        }
        self.check().map(|()| count)
    }
}
