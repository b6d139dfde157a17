//! A target's parameters, and what `--set` makes of them.

use std::collections::BTreeMap;
use std::fmt;

use anyhow::{Result, anyhow, bail};
use indexmap::IndexMap;
use schemars::JsonSchema;
use serde::de::value::MapAccessDeserializer;
use serde::de::{Deserializer, Error, MapAccess, Visitor};
use serde::{Deserialize, Serialize};
use usurp_workloads::text::unknown;

/// Typed, so that a template can compute with a number and branch on a flag.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(untagged, expecting = "text, a number, `true` or `false`")]
pub enum Scalar {
    Flag(bool),
    Number(serde_json::Number),
    Text(String),
}

impl fmt::Display for Scalar {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::Flag(flag) => flag.fmt(f),
            Self::Number(number) => number.fmt(f),
            Self::Text(text) => text.fmt(f),
        }
    }
}

#[derive(Clone, Debug, JsonSchema)]
#[serde(untagged)]
pub enum Param {
    Default(Scalar),
    Described(Described),
}

#[derive(Clone, Debug, Default, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Described {
    /// Without one, `--set` has to give a value.
    pub default: Option<Scalar>,
    pub description: Option<String>,
    /// The only values that are allowed.
    #[serde(default)]
    pub choices: Vec<Scalar>,
}

impl Param {
    pub fn described(&self) -> Described {
        match self {
            Self::Default(value) => {
                Described { default: Some(value.clone()), ..Described::default() }
            }
            Self::Described(described) => described.clone(),
        }
    }
}

impl Described {
    fn read(&self, name: &str, text: &str) -> Result<Scalar> {
        let choices: Vec<String> = self.choices.iter().map(Scalar::to_string).collect();
        if !choices.is_empty() && !choices.iter().any(|choice| choice == text) {
            bail!("--set {name}: {}", unknown("value", text, choices));
        }
        Ok(match self.default {
            Some(Scalar::Flag(_)) => Scalar::Flag(
                text.parse()
                    .map_err(|_| anyhow!("--set {name}: `{text}` should be `true` or `false`"))?,
            ),
            Some(Scalar::Number(_)) => Scalar::Number(text.parse().map_err(|_| {
                anyhow!("--set {name}: `{text}` should be a number, like its default")
            })?),
            _ => Scalar::Text(text.to_owned()),
        })
    }
}

pub fn resolve(
    params: &IndexMap<String, Param>,
    set: &[(String, String)],
) -> Result<BTreeMap<String, Scalar>> {
    if let Some((name, _)) = set.iter().find(|(name, _)| !params.contains_key(name)) {
        bail!("--set: {}", unknown("parameter", name, params.keys()));
    }
    let value = |name: &String, param: Described| match set.iter().rfind(|(given, _)| given == name)
    {
        Some((_, text)) => param.read(name, text),
        None => param.default.ok_or_else(|| anyhow!("the target needs --set {name}=VALUE")),
    };
    params.iter().map(|(name, param)| Ok((name.clone(), value(name, param.described())?))).collect()
}

// By hand, so that a misspelt key in the long form is named.
impl<'de> Deserialize<'de> for Param {
    fn deserialize<D: Deserializer<'de>>(input: D) -> Result<Self, D::Error> {
        input.deserialize_any(Forms)
    }
}

struct Forms;

macro_rules! defaults {
    ($($visit:ident($type:ty)),*) => {
        $(fn $visit<E: Error>(self, value: $type) -> Result<Param, E> {
            Scalar::deserialize(serde::de::IntoDeserializer::into_deserializer(value)).map(Param::Default)
        })*
    };
}

impl<'de> Visitor<'de> for Forms {
    type Value = Param;

    fn expecting(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str("a default value, or a map with `default`, `description` and `choices`")
    }

    defaults!(visit_bool(bool), visit_i64(i64), visit_u64(u64), visit_f64(f64), visit_str(&str));

    fn visit_map<A: MapAccess<'de>>(self, map: A) -> Result<Param, A::Error> {
        Described::deserialize(MapAccessDeserializer::new(map)).map(Param::Described)
    }
}
