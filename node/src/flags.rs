//! Kinds of value that several commands' flags take.

use std::collections::BTreeMap;
use std::error::Error;
use std::str::FromStr;
use std::time::Duration;

use anyhow::{Context, anyhow, ensure};

/// Something for each of several nodes, written `n2=127.0.0.1:7002,n3=127.0.0.1:7003`.
#[derive(Clone, Debug)]
pub struct ByName<T>(pub BTreeMap<String, T>);

impl<T: FromStr<Err: Error>> FromStr for ByName<T> {
    type Err = anyhow::Error;

    fn from_str(list: &str) -> anyhow::Result<Self> {
        let mut values = BTreeMap::new();
        for item in list.split_terminator(',') {
            let (name, value) =
                item.split_once('=').with_context(|| format!("write `{item}` as NAME=VALUE"))?;
            let value = value.parse().map_err(|why| anyhow!("`{item}`: {why}"))?;
            let repeated = values.insert(name.to_owned(), value).is_some();
            ensure!(!repeated, "{name} is listed twice");
        }
        Ok(ByName(values))
    }
}

pub fn parse_interval(text: &str) -> anyhow::Result<Duration> {
    let interval = humantime::parse_duration(text)?;
    let sensible = Duration::from_micros(100)..=Duration::from_secs(86_400);
    ensure!(sensible.contains(&interval), "keep it between 100us and a day");
    Ok(interval)
}
