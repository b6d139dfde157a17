//! Who is in the cluster, and where each one is reached.

use std::collections::BTreeMap;
use std::net::SocketAddr;
use std::str::FromStr;

use anyhow::{Context, ensure};

use crate::machine::Peer;

/// The other nodes, written `n2=127.0.0.1:7002,n3=127.0.0.1:7003`.
#[derive(Clone, Debug)]
pub struct Addresses(BTreeMap<String, SocketAddr>);

impl FromStr for Addresses {
    type Err = anyhow::Error;

    fn from_str(list: &str) -> anyhow::Result<Self> {
        let mut addresses = BTreeMap::new();
        for item in list.split_terminator(',') {
            let (name, address) = item
                .split_once('=')
                .and_then(|(name, address)| Some((name, address.parse().ok()?)))
                .with_context(|| format!("write `{item}` as NAME=IP:PORT"))?;
            let repeated = addresses.insert(name.to_owned(), address).is_some();
            ensure!(!repeated, "{name} is listed twice");
        }
        Ok(Addresses(addresses))
    }
}

/// Every node's name, sorted, so that all nodes number each other alike.
#[derive(Clone, Debug)]
pub struct Roster {
    pub me: Peer,
    names: Vec<String>,
}

impl Roster {
    pub fn new(me: &str, others: &Addresses) -> anyhow::Result<Self> {
        ensure!(
            !others.0.contains_key(me),
            "{me} is among its own peers; list only the other nodes"
        );
        let mut names: Vec<String> = others.0.keys().cloned().collect();
        let place = names.partition_point(|name| name.as_str() < me);
        names.insert(place, me.to_owned());
        Ok(Roster {
            me: Peer(place),
            names,
        })
    }

    pub fn size(&self) -> usize {
        self.names.len()
    }

    pub fn majority(&self) -> usize {
        self.size() / 2 + 1
    }

    pub fn name(&self, node: Peer) -> String {
        self.names[node.0].clone()
    }

    /// Every node but this one, going round the ring from the next.
    pub fn others(&self) -> impl Iterator<Item = Peer> + use<> {
        let (me, size) = (self.me.0, self.size());
        (1..size).map(move |step| Peer((me + step) % size))
    }

    pub fn locate(&self, addresses: &Addresses) -> Vec<(Peer, SocketAddr)> {
        let locate = |peer: Peer| Some((peer, *addresses.0.get(&self.names[peer.0])?));
        self.others().filter_map(locate).collect()
    }
}
