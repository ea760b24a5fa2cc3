//! An export, OpenClaw's or ours, read a record at a time.

use std::fmt;
use std::fs::File;
use std::io::{self, BufReader, BufWriter, Read, Seek};

use serde::de::{self, DeserializeSeed, Deserializer, IgnoredAny, MapAccess, SeqAccess, Visitor};
use serde_json::Value;

use super::limited::Limited;
use super::surrogates::Mended;
use crate::model::{Error, Result};
use crate::transfer::decode::Decoder;
use crate::transfer::record::{FORMAT, FORMAT_KEY, Section};
use crate::transfer::report::Skip;

pub(super) fn read(input: impl Read, decoder: &mut Decoder) -> Result<()> {
    let input = Limited::new(Mended::new(input), decoder.record_limit);
    let mut document = Document {
        decoder,
        has_cards: false,
        early: None,
        place: None,
        refusal: None,
    };
    let mut parser = serde_json::Deserializer::from_reader(BufReader::new(input));
    if let Err(error) = parser.deserialize_map(&mut document).and_then(|()| parser.end()) {
        return Err(document.explain(&error));
    }
    if !document.has_cards {
        return Err(Error::invalid("it has no \"cards\" list, so it is not an export"));
    }
    document.replay_early()
}

struct Document<'a, 'b> {
    decoder: &'a mut Decoder<'b>,
    has_cards: bool,
    /// Records that came before the cards, as they do once a tool has sorted the keys. They wait on disk.
    early: Option<BufWriter<File>>,
    /// The list being read, and the index in it.
    place: Option<(Section, usize)>,
    /// Why we stopped the parser, if we did.
    refusal: Option<Error>,
}

impl Document<'_, '_> {
    fn take(&mut self, section: Section, index: usize, record: Value) -> Result<()> {
        if self.has_cards || section == Section::Boards {
            return self.decoder.take(section, record, format_args!("{section}[{index}]"));
        }
        let early = match &mut self.early {
            Some(early) => early,
            none => none.insert(BufWriter::new(tempfile::tempfile().map_err(no_scratch_file)?)),
        };
        serde_json::to_writer(early, &(section, index, record)).map_err(no_scratch_file)
    }

    fn replay_early(mut self) -> Result<()> {
        let Some(early) = self.early.take() else { return Ok(()) };
        let mut file = early.into_inner().map_err(no_scratch_file)?;
        file.rewind().map_err(no_scratch_file)?;
        serde_json::Deserializer::from_reader(BufReader::new(file))
            .into_iter()
            .try_for_each(|waiting| {
                let (section, index, record) = waiting.map_err(no_scratch_file)?;
                self.take(section, index, record)
            })
    }

    fn stop<E: de::Error>(&mut self, refusal: Error) -> E {
        self.refusal = Some(refusal);
        E::custom("stopped")
    }

    fn explain(self, error: &serde_json::Error) -> Error {
        let (line, column) = (error.line(), error.column());
        let within = self
            .place
            .map(|(section, index)| format!(", in {section}[{index}]"))
            .unwrap_or_default();
        match self.refusal {
            Some(refusal) => refusal.in_field(&format!("near line {line} column {column}")),
            None if error.is_eof() => Error::invalid(format!("it is cut short at line {line} column {column}{within}")),
            None => Error::invalid(format!("{error}{within}")),
        }
    }
}

fn no_scratch_file(error: impl Into<io::Error>) -> Error {
    Error::invalid(format!("a temporary file failed: {}", error.into()))
}

impl<'de> Visitor<'de> for &mut Document<'_, '_> {
    type Value = ();

    fn expecting(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str("an object with a \"cards\" list")
    }

    fn visit_map<A: MapAccess<'de>>(self, mut map: A) -> Result<(), A::Error> {
        while let Some(key) = map.next_key::<String>()? {
            if let Ok(section) = key.parse() {
                self.has_cards |= section == Section::Cards;
                map.next_value_seed(Records {
                    document: self,
                    section,
                })?;
            } else if key == FORMAT_KEY {
                let format: u64 = map.next_value()?;
                if format > FORMAT {
                    let problem = format!("a newer workboard wrote it (format {format}). Upgrade workboard");
                    return Err(self.stop(Error::invalid(problem)));
                }
            } else {
                map.next_value::<IgnoredAny>()?;
                if key != "exportedAt" {
                    self.decoder
                        .report
                        .skip(Skip::Unknown, format_args!("the key \"{key}\""));
                }
            }
        }
        Ok(())
    }
}

struct Records<'a, 'b, 'c> {
    document: &'a mut Document<'b, 'c>,
    section: Section,
}

impl<'de> DeserializeSeed<'de> for Records<'_, '_, '_> {
    type Value = ();

    fn deserialize<D: Deserializer<'de>>(self, deserializer: D) -> Result<(), D::Error> {
        deserializer.deserialize_seq(self)
    }
}

impl<'de> Visitor<'de> for Records<'_, '_, '_> {
    type Value = ();

    fn expecting(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "\"{}\" to be a list", self.section)
    }

    fn visit_seq<A: SeqAccess<'de>>(self, mut records: A) -> Result<(), A::Error> {
        let Self { document, section } = self;
        for index in 0.. {
            document.place = Some((section, index));
            let Some(record) = records.next_element()? else { break };
            document
                .take(section, index, record)
                .map_err(|refusal| document.stop(refusal))?;
        }
        document.place = None;
        Ok(())
    }
}
