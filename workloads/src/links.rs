//! The link table: what happens to traffic in each direction between two end points.

use std::ops::{Index, IndexMut};

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use usurp_checker::{EndPoint, EndPoints};

use crate::{Bandwidth, Chance, DurationRange};

/// What a cut does to the connections that cross it.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub enum CutMode {
    /// Their bytes wait, or their packets are dropped, until the repair.
    #[default]
    Hold,
    /// They are reset.
    Reset,
}

/// Which traffic of the chosen nodes a step is about.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub enum Direction {
    #[default]
    Both,
    /// What they receive.
    In,
    /// What they send.
    Out,
}

impl Direction {
    /// The directed links between `nodes` and `peers`.
    pub fn links(self, nodes: EndPoints, peers: EndPoints) -> Vec<(EndPoint, EndPoint)> {
        let pairs = nodes
            .iter()
            .flat_map(|node| (peers - node.into()).iter().map(move |peer| (node, peer)));
        let outward = pairs.clone().filter(|_| self != Self::In);
        let inward = pairs.filter(|_| self != Self::Out).map(|(node, peer)| (peer, node));
        outward.chain(inward).collect()
    }
}

/// How a link falls short without being cut.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Impairment {
    pub delay: Option<DurationRange>,
    pub bandwidth: Option<Bandwidth>,
    pub loss: Option<Chance>,
    pub duplicate: Option<Chance>,
    pub reorder: Option<Chance>,
}

impl Impairment {
    /// Whether it is about single packets, which a stream of bytes does not have.
    pub fn needs_packets(&self) -> bool {
        self.loss.or(self.duplicate).or(self.reorder).is_some()
    }
}

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Link {
    pub cut: Option<CutMode>,
    pub impairment: Impairment,
}

impl Link {
    pub fn is_degraded(&self) -> bool {
        self.impairment != Impairment::default()
    }
}

/// Indexed by `(from, to)`.
#[derive(Clone, Debug, PartialEq)]
pub struct LinkTable {
    end_points: usize,
    links: Vec<Link>,
}

impl LinkTable {
    pub fn healthy(end_points: usize) -> Self {
        Self { end_points, links: vec![Link::default(); end_points * end_points] }
    }

    pub fn iter(&self) -> impl Iterator<Item = (EndPoint, EndPoint, &Link)> {
        let size = self.end_points;
        self.links
            .iter()
            .enumerate()
            .map(move |(at, link)| (EndPoint(at / size), EndPoint(at % size), link))
    }

    /// The links whose cut resets connections.
    pub fn resetting(&self) -> Vec<(EndPoint, EndPoint)> {
        let resetting = self.iter().filter(|(.., link)| link.cut == Some(CutMode::Reset));
        resetting.map(|(from, to, _)| (from, to)).collect()
    }
}

impl Index<(EndPoint, EndPoint)> for LinkTable {
    type Output = Link;

    fn index(&self, (from, to): (EndPoint, EndPoint)) -> &Link {
        &self.links[from.0 * self.end_points + to.0]
    }
}

impl IndexMut<(EndPoint, EndPoint)> for LinkTable {
    fn index_mut(&mut self, (from, to): (EndPoint, EndPoint)) -> &mut Link {
        &mut self.links[from.0 * self.end_points + to.0]
    }
}
