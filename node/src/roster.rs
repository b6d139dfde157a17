//! Who is in the cluster.

use std::collections::BTreeMap;

use anyhow::ensure;

use crate::machine::Peer;

/// Every node's name, sorted, so that all nodes number each other alike.
#[derive(Clone, Debug)]
pub struct Roster {
    pub me: Peer,
    names: Vec<String>,
}

impl Roster {
    pub fn new<'a>(me: &str, others: impl Iterator<Item = &'a String>) -> anyhow::Result<Self> {
        let mut names: Vec<String> = others.cloned().collect();
        ensure!(
            names.iter().all(|name| name != me),
            "{me} is among its own peers; list only the other nodes"
        );
        names.push(me.to_owned());
        names.sort();
        let me = Peer(names.partition_point(|name| name.as_str() < me));
        Ok(Roster { me, names })
    }

    pub fn size(&self) -> usize {
        self.names.len()
    }

    pub fn majority(&self) -> usize {
        self.size() / 2 + 1
    }

    /// Rounded up, so that every half shares a node with every majority.
    pub fn half(&self) -> usize {
        self.size().div_ceil(2)
    }

    pub fn name(&self, node: Peer) -> String {
        self.names[node.0].clone()
    }

    pub fn everyone(&self) -> impl Iterator<Item = Peer> + use<> {
        (0..self.size()).map(Peer)
    }

    /// Every node but this one, going round the ring from the next.
    pub fn others(&self) -> impl Iterator<Item = Peer> + use<> {
        let (me, size) = (self.me.0, self.size());
        (1..size).map(move |step| Peer((me + step) % size))
    }

    /// Swaps names for numbers.
    pub fn number<T: Copy>(&self, by_name: &BTreeMap<String, T>) -> Vec<(Peer, T)> {
        let look_up = |node: Peer| Some((node, *by_name.get(&self.names[node.0])?));
        self.everyone().filter_map(look_up).collect()
    }
}
