//! How a step names nodes.

use std::collections::BTreeMap;
use std::fmt;

use rand::seq::IteratorRandom;
use schemars::JsonSchema;
use serde::de::value::{MapAccessDeserializer, SeqAccessDeserializer};
use serde::de::{Deserializer, Error, MapAccess, SeqAccess, Visitor};
use serde::{Deserialize, Serialize};
use usurp_checker::{Cluster, EndPoints};

use crate::{Dice, text, written_as_text};

/// The words that every workload knows.
pub(crate) const ROLES: [&str; 10] = [
    "leader",
    "follower",
    "followers",
    "random",
    "oldest",
    "minority",
    "half",
    "majority",
    "all",
    "services",
];

#[derive(Clone, Debug, PartialEq, Serialize, JsonSchema)]
#[serde(untagged)]
pub enum Selector {
    /// A role, `leader:GROUP`, a node's or service's name, or a name bound with `as`.
    Word(String),
    /// All of these.
    Union(Vec<Selector>),
    Subset(Box<Subset>),
}

/// Nodes drawn at random.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Subset {
    /// How many: a number, `minority`, `half` or `majority`. All of them, if left out.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub count: Option<Count>,
    /// Draw from these. The default is every node.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub from: Option<Selector>,
    /// Always take these; they are part of the count.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub with: Option<Selector>,
    /// Never draw these.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub without: Option<Selector>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Count {
    Exactly(usize),
    /// The most that still leave a majority, and at least one.
    Minority,
    Half,
    Majority,
}

impl Count {
    const WORDS: [(&str, Self); 3] =
        [("minority", Self::Minority), ("half", Self::Half), ("majority", Self::Majority)];

    fn of(self, nodes: usize) -> usize {
        match self {
            Self::Exactly(count) => count,
            Self::Minority => ((nodes - 1) / 2).max(1),
            Self::Half => nodes / 2,
            Self::Majority => nodes / 2 + 1,
        }
    }
}

impl std::str::FromStr for Count {
    type Err = String;

    fn from_str(word: &str) -> Result<Self, String> {
        let named = Self::WORDS.into_iter().find(|(name, _)| *name == word).map(|(_, count)| count);
        named.or(word.parse().ok().map(Self::Exactly)).ok_or_else(|| {
            text::unknown("count", word, Self::WORDS.map(|(name, _)| name)) + ", or a number"
        })
    }
}

impl fmt::Display for Count {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::Exactly(count) => count.fmt(f),
            Self::Minority => f.write_str("minority"),
            Self::Half => f.write_str("half"),
            Self::Majority => f.write_str("majority"),
        }
    }
}

written_as_text!(Count);

/// What selectors are resolved against.
pub(crate) struct Scope<'a> {
    pub cluster: &'a Cluster,
    pub bindings: &'a BTreeMap<String, EndPoints>,
    pub dice: &'a mut Dice,
}

impl Scope<'_> {
    pub fn resolve(&mut self, selector: &Selector) -> EndPoints {
        match selector {
            Selector::Word(word) => self.word(word),
            Selector::Union(all) => {
                all.iter().fold(EndPoints::NONE, |set, one| set | self.resolve(one))
            }
            Selector::Subset(subset) => {
                let from = self.resolve_or(&subset.from, self.cluster.nodes());
                let with = self.resolve_or(&subset.with, EndPoints::NONE);
                let pool = from - with - self.resolve_or(&subset.without, EndPoints::NONE);
                let count = subset
                    .count
                    .map_or(EndPoints::CAPACITY, |count| count.of(self.cluster.nodes().len()));
                with | self.draw(pool, count.saturating_sub(with.len()))
            }
        }
    }

    pub fn resolve_or(&mut self, selector: &Option<Selector>, default: EndPoints) -> EndPoints {
        selector.as_ref().map_or(default, |selector| self.resolve(selector))
    }

    fn word(&mut self, word: &str) -> EndPoints {
        let cluster = self.cluster;
        let followers = cluster.nodes() - self.leader(None);
        if let Some(group) = word.strip_prefix("leader:") {
            return self.leader(Some(group));
        }
        match word {
            "leader" => self.leader(None),
            "followers" => followers,
            "follower" => self.draw(followers & cluster.running(), 1),
            "random" => self.draw(cluster.nodes(), 1),
            "oldest" => {
                let nodes = cluster.nodes().iter();
                EndPoints::from_iter(nodes.min_by_key(|node| cluster.went_down(*node)))
            }
            "all" => cluster.nodes(),
            "services" => cluster.services(),
            _ => match (word.parse::<Count>(), cluster.find(word)) {
                (_, Some(named)) => named.into(),
                (Ok(count), _) => self.draw(cluster.nodes(), count.of(cluster.nodes().len())),
                _ => self.bindings.get(word).copied().unwrap_or_default(),
            },
        }
    }

    /// While nobody leads, "the leader" is the one that led last: `resume: leader` must find it.
    fn leader(&self, group: Option<&str>) -> EndPoints {
        let last = self.cluster.newest_leader(group).map(|reign| reign.node);
        self.cluster.leader(group).or(last).into_iter().collect()
    }

    fn draw(&mut self, pool: EndPoints, count: usize) -> EndPoints {
        pool.iter().choose_multiple(self.dice, count.min(pool.len())).into_iter().collect()
    }
}

impl Selector {
    /// Every word in it, however deep.
    pub fn words(&self) -> Vec<&str> {
        match self {
            Self::Word(word) => vec![word],
            Self::Union(all) => all.iter().flat_map(Self::words).collect(),
            Self::Subset(subset) => [&subset.from, &subset.with, &subset.without]
                .into_iter()
                .flatten()
                .flat_map(Self::words)
                .collect(),
        }
    }
}

impl From<&str> for Selector {
    fn from(word: &str) -> Self {
        Self::Word(word.to_owned())
    }
}

// By hand, because an untagged enum would report every mistake as "did not match any variant".
impl<'de> Deserialize<'de> for Selector {
    fn deserialize<D: Deserializer<'de>>(input: D) -> Result<Self, D::Error> {
        struct Forms;

        impl<'de> Visitor<'de> for Forms {
            type Value = Selector;

            fn expecting(&self, f: &mut fmt::Formatter) -> fmt::Result {
                f.write_str("nodes, such as `leader`, `[n1, n2]` or `{count: 2}`")
            }

            fn visit_str<E: Error>(self, word: &str) -> Result<Selector, E> {
                Ok(word.into())
            }

            fn visit_seq<A: SeqAccess<'de>>(self, list: A) -> Result<Selector, A::Error> {
                Deserialize::deserialize(SeqAccessDeserializer::new(list)).map(Selector::Union)
            }

            fn visit_map<A: MapAccess<'de>>(self, map: A) -> Result<Selector, A::Error> {
                Deserialize::deserialize(MapAccessDeserializer::new(map)).map(Selector::Subset)
            }
        }

        input.deserialize_any(Forms)
    }
}
