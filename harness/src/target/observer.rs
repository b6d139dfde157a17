//! How a target says where to see a node's term and role.

use std::collections::BTreeMap;
use std::fmt;

use schemars::JsonSchema;
use serde::Deserialize;
use serde::de::value::MapAccessDeserializer;
use serde::de::{Deserializer, Error, IntoDeserializer, MapAccess, Visitor};
use usurp_workloads::text::unknown;

use super::request::{Pattern, Request};
use super::template::Template;

#[derive(Clone, Debug, JsonSchema)]
#[serde(untagged)]
pub enum Observer {
    Named(Named),
    Custom(Box<Reading>),
}

#[derive(Clone, Copy, Debug, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub enum Named {
    /// Lines like `{"term":3,"role":"leader"}` or `{"term":3,"vote":"n2"}` on standard output.
    JsonLines,
}

/// Where some text comes from, and how to read it.
#[derive(Clone, Debug, Default, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Reading {
    /// Read the lines that this matches. Its named groups are fields.
    pub log: Option<Pattern>,
    /// The default is both.
    pub stream: Option<Stream>,
    /// Read the answers to this request.
    pub poll: Option<Request>,
    /// The pause between polls. The default is 20ms.
    pub every: Option<Template>,
    /// The one named process that is read or asked.
    pub process: Option<String>,
    /// Matched against an answer. Its named groups are fields.
    pub pattern: Option<Pattern>,
    /// A JSON pointer for each field.
    #[serde(default)]
    pub json: BTreeMap<Field, String>,
    /// The role that a match means, where the text has no word for it.
    pub role: Option<String>,
    /// The role that an answer means when it does not match.
    pub otherwise: Option<String>,
    /// The election that this is about, where a cluster has several.
    pub group: Option<String>,
    /// 16 for hexadecimal terms without `0x`.
    pub term_base: Option<u32>,
    /// How many low bits of the number are not part of the term.
    pub term_shift: Option<u32>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub enum Stream {
    Stdout,
    Stderr,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub enum Field {
    Role,
    Term,
    /// Whom the node takes for the leader of that term.
    Leader,
    /// Whom the node voted for in that term.
    Vote,
    /// The node's own id.
    Id,
    Group,
}

impl Field {
    pub const ALL: [Self; 6] =
        [Self::Role, Self::Term, Self::Leader, Self::Vote, Self::Id, Self::Group];

    pub fn name(self) -> &'static str {
        ["role", "term", "leader", "vote", "id", "group"][self as usize]
    }
}

impl Observer {
    /// `processes` are the node's named processes.
    pub fn reading(&self, processes: &[&String]) -> Result<Reading, String> {
        match self {
            Self::Named(Named::JsonLines) => {
                // Ordinary JSON logs are full of ids that are not the node's.
                let fields = Field::ALL.into_iter().filter(|field| *field != Field::Id);
                let json = fields.map(|field| (field, format!("/{}", field.name()))).collect();
                Ok(Reading { stream: Some(Stream::Stdout), json, ..Reading::default() })
            }
            Self::Custom(reading) => reading.check(processes).map(|()| (**reading).clone()),
        }
    }
}

impl Reading {
    pub fn regex(&self) -> Option<&regex::Regex> {
        self.log.as_ref().or(self.pattern.as_ref()).map(|pattern| &pattern.0)
    }

    pub fn is_json_lines(&self) -> bool {
        self.log.is_none() && self.poll.is_none()
    }

    pub fn reads_log(&self, stream: Stream, process: Option<&str>) -> bool {
        self.poll.is_none()
            && self.stream.is_none_or(|own| own == stream)
            && self.process.as_deref().is_none_or(|own| Some(own) == process)
    }

    fn check(&self, processes: &[&String]) -> Result<(), String> {
        let for_polls = self.every.is_some() || self.pattern.is_some() || self.otherwise.is_some();
        let captures: Vec<&str> =
            self.regex().into_iter().flat_map(|regex| regex.capture_names().flatten()).collect();
        let fields = Field::ALL.map(Field::name);
        let problem = if self.log.is_some() == self.poll.is_some() {
            "an observer is `json-lines`, or has one of `log` and `poll`".to_owned()
        } else if self.log.is_some() && for_polls {
            "`every`, `pattern` and `otherwise` are for polls".to_owned()
        } else if self.poll.is_some() && self.stream.is_some() {
            "`stream` is for logs".to_owned()
        } else if let Some(name) = captures.iter().find(|name| !fields.contains(name)) {
            unknown("field", name, fields)
        } else if captures.is_empty() && self.json.is_empty() && self.role.is_none() {
            r"this reads nothing: give it named groups such as `(?<term>\d+)`, `json` pointers, or a `role`".to_owned()
        } else if let Some(pointer) = self.json.values().find(|pointer| !pointer.starts_with('/')) {
            format!("a JSON pointer starts with a slash: `/{pointer}`")
        } else if let Some(name) = self.process.as_ref().filter(|name| !processes.contains(name)) {
            unknown("process", name, processes)
        } else if self.term_base.is_some_and(|base| !(2..=36).contains(&base))
            || self.term_shift > Some(63)
        {
            "`term_base` is from 2 to 36, and `term_shift` at most 63".to_owned()
        } else {
            return Ok(());
        };
        Err(problem)
    }
}

impl fmt::Display for Reading {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match (&self.log, &self.poll) {
            (Some(pattern), _) => write!(f, "log {pattern}"),
            (_, Some(poll)) => {
                let program = poll.command.as_ref().and_then(|command| command.first());
                poll.http
                    .iter()
                    .chain(&poll.tcp)
                    .chain(program)
                    .try_for_each(|place| write!(f, "poll {place}"))
            }
            _ => f.write_str("json-lines"),
        }
    }
}

// By hand, because an untagged enum would report every mistake as "did not match any variant".
impl<'de> Deserialize<'de> for Observer {
    fn deserialize<D: Deserializer<'de>>(input: D) -> Result<Self, D::Error> {
        struct Forms;

        impl<'de> Visitor<'de> for Forms {
            type Value = Observer;

            fn expecting(&self, f: &mut fmt::Formatter) -> fmt::Result {
                f.write_str("`json-lines`, or a map with `log` or `poll`")
            }

            fn visit_str<E: Error>(self, word: &str) -> Result<Observer, E> {
                Named::deserialize(word.into_deserializer()).map(Observer::Named)
            }

            fn visit_map<A: MapAccess<'de>>(self, map: A) -> Result<Observer, A::Error> {
                Deserialize::deserialize(MapAccessDeserializer::new(map)).map(Observer::Custom)
            }
        }

        input.deserialize_any(Forms)
    }
}
