//! How large one imported record may be. An import holds a whole record in memory.

use crate::model::Error;

/// A parsed value takes far more memory than a short one does in the source, so each counts as at least this.
const BYTES_PER_VALUE: usize = 16;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct RecordLimit {
    pub mib: u16,
}

impl RecordLimit {
    /// Room for a card with about 25,000 comments of the greatest length, and their events.
    pub const DEFAULT: Self = Self { mib: 64 };

    pub(crate) fn bytes(self) -> usize {
        usize::from(self.mib) << 20
    }

    pub(crate) fn check(self, size: RecordSize) -> Result<(), Error> {
        if size.bytes.max(size.values * BYTES_PER_VALUE) > self.bytes() {
            return Err(self.refusal());
        }
        Ok(())
    }

    pub(crate) fn refusal(self) -> Error {
        Error::invalid(format!(
            "one record is over the limit of {} MiB (--max-record-mib raises it)",
            self.mib
        ))
    }
}

impl Default for RecordLimit {
    fn default() -> Self {
        Self::DEFAULT
    }
}

/// How much of one record has been read.
#[derive(Clone, Copy, Default)]
pub(crate) struct RecordSize {
    pub(crate) bytes: usize,
    pub(crate) values: usize,
}

impl RecordSize {
    /// Adds JSON that is not parsed yet. Every comma counts as a value, even one inside a string.
    pub(crate) fn add_json(&mut self, json: &[u8]) {
        self.bytes += json.len();
        self.values += json.iter().filter(|&&byte| byte == b',').count();
    }
}
