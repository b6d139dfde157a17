//! The faulty network between a trial's end points. There are two kinds, which obey one link table.

mod addresses;
mod bypass;
mod dialer;
mod owners;
pub mod packet;
mod ports;
pub mod proxy;
mod sockets;

use std::rc::Rc;
use std::time::Duration;

use anyhow::Result;
use usurp_checker::EndPoint;
use usurp_workloads::{DurationRange, LinkTable};

pub use addresses::AddressBook;
pub use dialer::Dialer;
pub use owners::Owners;

use self::packet::PacketNetwork;
use self::proxy::ProxyNetwork;
use crate::target::{NetworkKind, Plan};

pub enum Network {
    Proxy(ProxyNetwork),
    Packet(PacketNetwork),
}

impl Network {
    /// `complain` is told whenever the network cannot do what its link table says.
    pub async fn new(
        plan: &Plan,
        latency: Option<DurationRange>,
        owners: Rc<Owners>,
        complain: impl Fn(String) + 'static,
    ) -> Result<Self> {
        let (members, addressing) = (&plan.members, plan.file.addressing);
        Ok(match plan.network {
            NetworkKind::Proxy => Self::Proxy(
                ProxyNetwork::new(members, addressing, latency, owners, complain).await?,
            ),
            NetworkKind::Packet => Self::Packet(PacketNetwork::new(members, latency, complain)?),
        })
    }

    pub fn addresses(&self) -> &AddressBook {
        match self {
            Self::Proxy(network) => &network.addresses,
            Self::Packet(network) => &network.addresses,
        }
    }

    pub fn dialer(&self) -> Dialer {
        match self {
            Self::Proxy(network) => network.dialer(),
            Self::Packet(network) => network.dialer(),
        }
    }

    pub fn links(&self) -> LinkTable {
        match self {
            Self::Proxy(network) => network.links(),
            Self::Packet(network) => network.links(),
        }
    }

    pub fn set_links(&self, links: LinkTable) {
        match self {
            Self::Proxy(network) => network.set_links(links),
            Self::Packet(network) => network.set_links(links),
        }
    }

    /// Resets the connections that use these directed links.
    pub fn reset(&self, links: &[(EndPoint, EndPoint)]) {
        match self {
            Self::Proxy(network) => network.reset(links),
            Self::Packet(network) => network.reset(links),
        }
    }

    /// Only proxies can be gone round.
    pub async fn look_for_bypass(&self, max_age: Duration) {
        if let Self::Proxy(network) = self {
            network.look_for_bypass(max_age).await;
        }
    }

    pub fn require_traffic(&self) {
        if let Self::Proxy(network) = self {
            network.require_traffic();
        }
    }

    pub async fn audit(&self) {
        if let Self::Proxy(network) = self {
            network.audit().await;
        }
    }
}
