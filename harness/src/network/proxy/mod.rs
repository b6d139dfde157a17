//! The proxy network: every connection between end points passes a relay in this process.

mod chute;
mod connection;
mod flow;
mod switchboard;
mod watch;

use std::io;
use std::net::{Ipv4Addr, SocketAddr};
use std::rc::Rc;

use tokio::net::TcpListener;
use usurp_checker::EndPoint;
use usurp_workloads::{DurationRange, LinkTable};

use self::connection::Entrance;
use self::switchboard::Switchboard;
use super::{AddressBook, Dialer, Owners, ports};
use crate::target::{Addressing, Member, Route};

/// Its tasks run on the current `LocalSet`, so a change of links is never seen halfway.
pub struct ProxyNetwork {
    pub addresses: AddressBook,
    board: Rc<Switchboard>,
    /// The node's own side of each proxied port.
    proxied: Vec<(EndPoint, SocketAddr)>,
    _ports: ports::Reservation,
}

impl ProxyNetwork {
    /// `complain` is told whenever the network cannot do what its link table says.
    pub async fn new(
        members: &[Member],
        addressing: Addressing,
        latency: Option<DurationRange>,
        owners: Rc<Owners>,
        complain: impl Fn(String) + 'static,
    ) -> io::Result<Self> {
        let reserved = ports::reserve(members.iter().map(|member| member.ports.len()).sum())?;
        let mut free = reserved.addresses.clone();
        let mut addresses = AddressBook::new(members, |_, _| free.remove(0));
        let names = members.iter().map(|member| member.name.clone()).collect();
        let board = Rc::new(Switchboard::new(names, latency, owners, Box::new(complain)));
        let everyone = || (0..members.len()).map(EndPoint);
        let mut proxied = Vec::new();
        for to in everyone() {
            for (port, _) in members[to.0]
                .ports
                .values()
                .enumerate()
                .filter(|(_, route)| **route == Route::Proxied)
            {
                let upstream = addresses.listen(to, port);
                proxied.push((to, upstream));
                let sources: Vec<Option<EndPoint>> = match addressing {
                    Addressing::Shared => vec![None],
                    Addressing::PerLink => {
                        everyone().filter(|from| *from != to).map(Some).collect()
                    }
                };
                for source in sources {
                    let listener = TcpListener::bind((Ipv4Addr::LOCALHOST, 0)).await?;
                    for from in
                        everyone().filter(|from| source.is_none_or(|source| source == *from))
                    {
                        addresses.detour(from, to, port, listener.local_addr()?);
                    }
                    tokio::task::spawn_local(
                        Entrance { board: board.clone(), source, to, upstream }.serve(listener),
                    );
                }
            }
        }
        Ok(Self { addresses, board, proxied, _ports: reserved })
    }

    pub fn dialer(&self) -> Dialer {
        self.board.dialer.clone()
    }

    pub fn links(&self) -> LinkTable {
        self.board.links.borrow().clone()
    }

    pub fn set_links(&self, links: LinkTable) {
        self.board.set_links(links);
    }

    /// Resets the connections that use these directed links.
    pub fn reset(&self, links: &[(EndPoint, EndPoint)]) {
        self.board.reset(links);
    }
}
