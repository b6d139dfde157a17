//! Picking values out of a log line or an answer.

use std::borrow::Cow;
use std::cell::OnceCell;

use serde_json::Value;

/// Parsed as JSON at most once, however many readers it has.
pub struct Text<'a> {
    pub raw: &'a str,
    json: OnceCell<Option<Value>>,
}

impl<'a> Text<'a> {
    pub fn new(raw: &'a str) -> Self {
        Self { raw, json: OnceCell::new() }
    }

    pub fn json(&self) -> Option<&Value> {
        let parse = || {
            self.raw
                .trim_start()
                .starts_with(['{', '['])
                .then(|| serde_json::from_str(self.raw).ok())
        };
        self.json.get_or_init(|| parse().flatten()).as_ref()
    }

    /// The value at a JSON pointer, as text. A null is no value.
    pub fn at(&self, pointer: &str) -> Option<Cow<'_, str>> {
        match self.json()?.pointer(pointer)? {
            Value::Null => None,
            Value::String(text) => Some(text.into()),
            other => Some(other.to_string().into()),
        }
    }
}
