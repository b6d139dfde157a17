//! Where each port of each end point is bound, and where the others reach it.

use std::collections::HashMap;
use std::net::SocketAddr;

use usurp_checker::EndPoint;

use crate::os::Namespace;
use crate::target::Member;

/// A port is known by its position in its end point's `ports`.
pub struct AddressBook {
    listen: Vec<Vec<SocketAddr>>,
    detours: HashMap<(EndPoint, EndPoint, usize), SocketAddr>,
    /// By end point, on a network that has them.
    pub namespaces: Vec<Namespace>,
}

impl AddressBook {
    /// At first every port is dialled where it is bound.
    pub fn new(members: &[Member], mut bind: impl FnMut(EndPoint, usize) -> SocketAddr) -> Self {
        let ports = |(at, member): (usize, &Member)| {
            (0..member.ports.len()).map(|port| bind(EndPoint(at), port)).collect()
        };
        Self {
            listen: members.iter().enumerate().map(ports).collect(),
            detours: HashMap::new(),
            namespaces: Vec::new(),
        }
    }

    pub fn detour(&mut self, from: EndPoint, to: EndPoint, port: usize, through: SocketAddr) {
        self.detours.insert((from, to, port), through);
    }

    pub fn listen(&self, at: EndPoint, port: usize) -> SocketAddr {
        self.listen[at.0][port]
    }

    pub fn dial(&self, from: EndPoint, to: EndPoint, port: usize) -> SocketAddr {
        self.detours.get(&(from, to, port)).copied().unwrap_or(self.listen(to, port))
    }
}
