//! Turns one line into a record.
//!
//! Serde's tagged enums copy a whole object before they look at it. The events that make up the
//! bulk of a history are spared that: once the type is known, their fields are read in place.

use std::fmt;

use serde::de::value::MapAccessDeserializer;
use serde::de::{Error as _, IgnoredAny, MapAccess, Visitor};
use serde::{Deserialize, Deserializer};

use crate::{Event, Micros, Name, Record};

/// Nothing, for an event of an unknown type. An error is the reason why the line is no event.
pub(super) fn record(line: &[u8]) -> Result<Option<Record>, String> {
    let line = str::from_utf8(line).map_err(|error| format!("{error}; save the file as UTF-8"))?;
    match known_record(line) {
        Ok(record) => Ok(Some(record).filter(|record| !matches!(record.event, Event::Unknown))),
        // An unknown type need not even have a `t` that we understand.
        Err(_)
            if line.trim_start().starts_with('{')
                && matches!(serde_json::from_str(line), Ok(Event::Unknown)) =>
        {
            Ok(None)
        }
        // The parser saw only this line, so its own line number would mislead.
        Err(error) => Err(error.to_string().replace(" at line 1 column ", " at column ")),
    }
}

fn known_record(line: &str) -> serde_json::Result<Record> {
    let mut json = serde_json::Deserializer::from_str(line);
    let FirstPass { kind, t, event } = json.deserialize_map(FirstPassVisitor)?;
    json.end()?;
    let event = match event {
        Some(event) => event,
        None => kind.read(&mut serde_json::Deserializer::from_str(line))?,
    };
    Ok(Record { t, event })
}

#[derive(Clone, Copy, PartialEq, Deserialize)]
#[serde(field_identifier, rename_all = "kebab-case")]
enum Kind {
    Status,
    Op,
    Vote,
    Act,
    Process,
    Network,
    #[serde(other)]
    Rare,
}

impl Kind {
    /// A rare kind needs all of the object; the others can do without `type` and `t`.
    fn read<'de, D: Deserializer<'de>>(self, fields: D) -> Result<Event, D::Error> {
        match self {
            Self::Status => Deserialize::deserialize(fields).map(Event::Status),
            Self::Op => Deserialize::deserialize(fields).map(Event::Op),
            Self::Vote => Deserialize::deserialize(fields).map(Event::Vote),
            Self::Act => Deserialize::deserialize(fields).map(Event::Act),
            Self::Process => Deserialize::deserialize(fields).map(Event::Process),
            Self::Network => Links::deserialize(fields)
                .map(|Links { cut, degraded }| Event::Network { cut, degraded }),
            Self::Rare => Event::deserialize(fields),
        }
    }
}

#[derive(Deserialize)]
#[serde(field_identifier, rename_all = "kebab-case")]
enum Key {
    Type,
    T,
    #[serde(other)]
    Other,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Links {
    cut: Vec<[Name; 2]>,
    degraded: Vec<[Name; 2]>,
}

struct FirstPass {
    kind: Kind,
    t: Micros,
    /// There already if the kind is common and `type` and `t` came first.
    event: Option<Event>,
}

struct FirstPassVisitor;

impl<'de> Visitor<'de> for FirstPassVisitor {
    type Value = FirstPass;

    fn expecting(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str("an object with `type` and `t`")
    }

    fn visit_map<A: MapAccess<'de>>(self, mut map: A) -> Result<FirstPass, A::Error> {
        let (mut kind, mut t, mut skipped) = (None::<Kind>, None, false);
        while let Some(key) = map.next_key()? {
            match key {
                Key::Type => kind = Some(map.next_value()?),
                Key::T => t = Some(map.next_value()?),
                Key::Other => {
                    map.next_value::<IgnoredAny>()?;
                    skipped = true;
                }
            }
            if let (Some(kind), Some(t), false) = (kind, t, skipped)
                && kind != Kind::Rare
            {
                let event = Some(kind.read(MapAccessDeserializer::new(map))?);
                return Ok(FirstPass { kind, t, event });
            }
        }
        Ok(FirstPass {
            kind: kind.ok_or_else(|| A::Error::missing_field("type"))?,
            t: t.ok_or_else(|| A::Error::missing_field("t"))?,
            event: None,
        })
    }
}
