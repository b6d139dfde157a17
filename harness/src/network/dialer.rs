//! The one way in which the controller connects to a node: for proxies, polls, clients and probes.

use std::cell::RefCell;
use std::collections::HashSet;
use std::io;
use std::net::SocketAddr;
use std::rc::Rc;

use tokio::net::{TcpSocket, TcpStream};

use super::packet::Hosts;
use crate::process::Launch;

#[derive(Clone, Default)]
pub struct Dialer {
    /// The local ports that it has used, by which its connections are told from the nodes' own.
    used: Rc<RefCell<HashSet<u16>>>,
    /// The ports that the controller's commands were told of, and may connect to by themselves.
    named: Rc<RefCell<HashSet<u16>>>,
    hosts: Option<Rc<Hosts>>,
}

impl Dialer {
    /// One that makes no socket outside these hosts.
    pub(super) fn inside(hosts: Rc<Hosts>) -> Self {
        Self { hosts: Some(hosts), ..Self::default() }
    }

    /// No fault applies to the connection.
    pub async fn connect(&self, address: SocketAddr) -> io::Result<TcpStream> {
        let foreign = || io::Error::other(format!("{address} is not an address of this cluster"));
        let socket = match &self.hosts {
            Some(hosts) => hosts.socket(hosts.owner(address).ok_or_else(foreign)?).await,
            None if !address.ip().is_loopback() => Err(foreign()),
            None if address.is_ipv4() => TcpSocket::new_v4(),
            None => TcpSocket::new_v6(),
        }?;
        socket.set_nodelay(true)?;
        let stream = socket.connect(address).await?;
        self.used.borrow_mut().insert(stream.local_addr()?.port());
        Ok(stream)
    }

    /// Call it for each program that the controller starts in order to ask a node something.
    pub fn note_command(&self, launch: &Launch) {
        let numbers =
            launch.arguments.iter().flat_map(|it| it.split(|c: char| !c.is_ascii_digit()));
        self.named.borrow_mut().extend(numbers.flat_map(str::parse::<u16>));
    }

    /// Whether a connection may have been the controller's own, and not a node's.
    pub(super) fn may_own(&self, from: SocketAddr, to: SocketAddr) -> bool {
        self.used.borrow().contains(&from.port()) || self.named.borrow().contains(&to.port())
    }
}
