//! Words in users' files: how they are parsed, and how a mistake in one is described.

use std::fmt::{self, Display};
use std::marker::PhantomData;
use std::str::FromStr;

use serde::de::{Deserializer, Error, Visitor};

/// A mistake that only shows once a whole file has been read.
#[derive(Debug, PartialEq)]
pub struct Mistake {
    /// The keys and list positions that lead to it, joined by `/`.
    pub path: String,
    pub message: String,
}

impl Mistake {
    pub fn new(path: impl Into<String>, message: impl Into<String>) -> Self {
        Self { path: path.into(), message: message.into() }
    }
}

/// The known name that `word` is most likely a misspelling of.
pub fn nearest<S: AsRef<str>>(word: &str, known: impl IntoIterator<Item = S>) -> Option<S> {
    let likeness = |name: &S| strsim::jaro_winkler(&word.to_lowercase(), name.as_ref());
    let best = known.into_iter().max_by(|a, b| likeness(a).total_cmp(&likeness(b)))?;
    (likeness(&best) > 0.7).then_some(best)
}

/// Says that `word` is no known `kind`, and what would be.
pub fn unknown<S: AsRef<str>>(
    kind: &str,
    word: &str,
    known: impl IntoIterator<Item = S>,
) -> String {
    let known: Vec<S> = known.into_iter().collect();
    let known: Vec<&str> = known.iter().map(AsRef::as_ref).collect();
    let choices = match known.is_empty() {
        true => "There are none".to_owned(),
        false => format!("The choices are: {}", known.join(", ")),
    };
    match nearest(word, known) {
        Some(name) => format!("unknown {kind} `{word}`; did you mean `{name}`? {choices}"),
        None => format!("unknown {kind} `{word}`. {choices}"),
    }
}

/// Deserializes through `FromStr` inside the visitor, where the YAML reader still knows the line.
pub fn parsed<'de, D, T>(deserializer: D) -> Result<T, D::Error>
where
    D: Deserializer<'de>,
    T: FromStr<Err: Display>,
{
    struct Parser<T>(PhantomData<T>);

    impl<T: FromStr<Err: Display>> Visitor<'_> for Parser<T> {
        type Value = T;

        fn expecting(&self, f: &mut fmt::Formatter) -> fmt::Result {
            f.write_str("text (in quotes, if it starts with a brace)")
        }

        fn visit_str<E: Error>(self, text: &str) -> Result<T, E> {
            text.parse().map_err(E::custom)
        }
    }

    deserializer.deserialize_str(Parser(PhantomData))
}

/// Makes a type with `FromStr` and `Display` a plain string in files and schemas.
#[macro_export]
macro_rules! written_as_text {
    ($type:ty) => {
        impl<'de> serde::Deserialize<'de> for $type {
            fn deserialize<D: serde::Deserializer<'de>>(input: D) -> Result<Self, D::Error> {
                $crate::text::parsed(input)
            }
        }

        impl serde::Serialize for $type {
            fn serialize<S: serde::Serializer>(&self, output: S) -> Result<S::Ok, S::Error> {
                output.collect_str(self)
            }
        }

        impl schemars::JsonSchema for $type {
            fn schema_name() -> std::borrow::Cow<'static, str> {
                stringify!($type).into()
            }

            fn json_schema(_: &mut schemars::SchemaGenerator) -> schemars::Schema {
                schemars::json_schema!({ "type": ["string", "number", "boolean"] })
            }
        }
    };
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_close_name_is_suggested() {
        let known = ["partition", "pause", "kill"];
        assert_eq!(nearest("partiton", known), Some("partition"));
        assert_eq!(nearest("Pause", known), Some("pause"));
        assert_eq!(nearest("zebra", known), None);
    }
}
