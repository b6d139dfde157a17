//! What a node's answer means. In doubt it means nothing: a wrong `failed` or `ok` is a false alarm.

use std::borrow::Cow;

use anyhow::{Context, Result};
use base64::prelude::{BASE64_STANDARD, Engine};

use crate::exchange::{Reply, Text};
use crate::target::{Change, Pattern, Read};

#[derive(Debug, PartialEq)]
pub enum Answer {
    /// A write or a compare-and-set took effect.
    Done,
    Found(Option<i64>),
    Failed(String),
    Unknown(String),
}

impl Answer {
    /// An error if the value is not a number, which no client wrote and no history can hold.
    pub fn to_read(read: &Read, reply: &Reply) -> Result<Self> {
        let text = Text::new(&reply.text);
        let by_pointer = read.json.as_ref().and_then(|pointer| text.at(pointer));
        let captures = (read.pattern.as_ref()).and_then(|pattern| pattern.0.captures(text.raw));
        let by_pattern = captures.and_then(|it| Some(Cow::from(it.name("value")?.as_str())));
        let value = by_pointer.or(by_pattern).filter(|_| reply.success);
        // Stores disagree on whether a missing key is a success, so the status is not asked.
        let unwritten = read.unwritten.0.is_match(text.raw);
        Ok(match (value, unwritten, matches(&read.failed, reply)) {
            (Some(value), false, false) => {
                let number = number(&value, read.base64).with_context(|| {
                    format!("a read found `{value:.100}`, which is not a whole number")
                })?;
                Self::Found(Some(number))
            }
            (None, true, false) => Self::Found(None),
            (None, false, true) => Self::Failed(quote(reply)),
            _ => Self::Unknown(quote(reply)),
        })
    }

    pub fn to_change(change: &Change, reply: &Reply) -> Self {
        let ok = reply.success && change.ok.0.is_match(&reply.text);
        match (ok, matches(&change.failed, reply)) {
            (true, false) => Self::Done,
            (false, true) => Self::Failed(quote(reply)),
            _ => Self::Unknown(quote(reply)),
        }
    }
}

fn matches(pattern: &Option<Pattern>, reply: &Reply) -> bool {
    pattern.as_ref().is_some_and(|it| it.0.is_match(&reply.text))
}

fn number(text: &str, base64: bool) -> Option<i64> {
    let digits = match base64 {
        true => String::from_utf8(BASE64_STANDARD.decode(text).ok()?).ok()?,
        false => text.to_owned(),
    };
    digits.trim().parse().ok()
}

fn quote(reply: &Reply) -> String {
    let kind = if reply.success { "answer" } else { "error" };
    format!("the {kind} `{:.200}`", reply.text.trim())
}

#[cfg(test)]
mod tests {
    use super::*;

    fn reply(success: bool, text: &str) -> Reply {
        let text = text.to_owned();
        Reply { success, text }
    }

    #[test]
    fn a_change_counts_only_if_exactly_one_pattern_says_so() {
        let change = serde_yaml::from_str("{request: {}, ok: stored, failed: refused}").unwrap();
        let answer = |success, text| Answer::to_change(&change, &reply(success, text));
        assert_eq!(answer(true, "stored"), Answer::Done);
        assert!(matches!(answer(false, "refused"), Answer::Failed(_)));
        for (success, text) in [(false, "stored"), (true, "stored, refused"), (true, "busy")] {
            assert!(matches!(answer(success, text), Answer::Unknown(_)), "{text}");
        }
    }

    #[test]
    fn an_answer_without_a_value_is_not_an_unwritten_key() {
        let yaml = "{request: {}, json: /v, base64: true, unwritten: missing, failed: refused}";
        let read = serde_yaml::from_str(yaml).unwrap();
        let answer = |success, text| Answer::to_read(&read, &reply(success, text));
        assert_eq!(answer(true, r#"{"v":"NDI="}"#).unwrap(), Answer::Found(Some(42)));
        assert_eq!(answer(false, "missing").unwrap(), Answer::Found(None));
        assert!(matches!(answer(false, "refused"), Ok(Answer::Failed(_))));
        assert!(matches!(answer(true, "{}"), Ok(Answer::Unknown(_))));
        assert!(matches!(answer(false, r#"{"v":"NDI="}"#), Ok(Answer::Unknown(_))));
        assert!(answer(true, r#"{"v":"eA=="}"#).is_err());
    }
}
