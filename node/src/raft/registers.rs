//! The replicated service: integer registers, named by strings.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(tag = "f", rename_all = "lowercase")]
pub enum Operation {
    Read { key: String },
    Write { key: String, value: i64 },
    Cas { key: String, expect: Option<i64>, value: i64 },
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
#[serde(tag = "result", rename_all = "lowercase")]
pub enum Outcome {
    /// `value` is what the register holds afterwards.
    Ok { value: Option<i64> },
    /// The operation certainly had no effect.
    Failed { reason: &'static str },
    /// It may have taken effect, or may yet.
    Unknown,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Registers(BTreeMap<String, i64>);

impl Registers {
    pub fn apply(&mut self, operation: &Operation) -> Outcome {
        match operation {
            Operation::Read { key } => Outcome::Ok { value: self.0.get(key).copied() },
            Operation::Cas { key, expect, .. } if self.0.get(key) != expect.as_ref() => {
                Outcome::Failed { reason: "mismatch" }
            }
            Operation::Write { key, value } | Operation::Cas { key, value, .. } => {
                self.0.insert(key.clone(), *value);
                Outcome::Ok { value: Some(*value) }
            }
        }
    }
}
