//! Loopback ports for nodes, which no other trial or run on this machine will be given.

use std::io;
use std::net::{Ipv4Addr, SocketAddr, TcpListener, UdpSocket};
use std::os::linux::net::SocketAddrExt;
use std::os::unix::net::{self, UnixDatagram};

const BLOCK: u16 = 16;
const LOWEST: u16 = 10_000;

/// A killed node's port is unbound until it restarts, so binding cannot be the claim. An abstract
/// socket is: it has the same scope as the ports, and the kernel drops it when its holder dies.
pub struct Reservation {
    pub addresses: Vec<SocketAddr>,
    _claims: Vec<UnixDatagram>,
}

pub fn reserve(count: usize) -> io::Result<Reservation> {
    let mut blocks = blocks()?;
    let start = rand::random_range(0..blocks.len());
    blocks.rotate_left(start);
    let (mut addresses, mut claims, mut blocks) = (Vec::new(), Vec::new(), blocks.into_iter());
    while addresses.len() < count {
        let first = blocks
            .next()
            .ok_or_else(|| io::Error::other("no loopback port is free; lower --jobs"))?;
        match UnixDatagram::bind_addr(&net::SocketAddr::from_abstract_name(format!(
            "usurp-ports-{first}"
        ))?) {
            Ok(claim) => claims.push(claim),
            Err(error) if error.kind() == io::ErrorKind::AddrInUse => continue,
            Err(error) => return Err(error),
        }
        let block =
            (first..first + BLOCK).map(|port| SocketAddr::from((Ipv4Addr::LOCALHOST, port)));
        addresses.extend(block.filter(|address| is_free(*address)).take(count - addresses.len()));
    }
    Ok(Reservation { addresses, _claims: claims })
}

fn is_free(address: SocketAddr) -> bool {
    TcpListener::bind(address).is_ok() && UdpSocket::bind(address).is_ok()
}

/// Outside the range that the kernel hands to outgoing connections, where it leaves any room.
fn blocks() -> io::Result<Vec<u16>> {
    let range = std::fs::read_to_string("/proc/sys/net/ipv4/ip_local_port_range")?;
    let range: Vec<u16> = range.split_whitespace().flat_map(str::parse).collect();
    let all = (LOWEST..u16::MAX - BLOCK).step_by(BLOCK.into());
    let outside: Vec<u16> = all
        .clone()
        .filter(|first| {
            range.iter().all(|end| first + BLOCK <= *end) || range.iter().all(|end| first > end)
        })
        .collect();
    Ok(if outside.len() >= 64 { outside } else { all.collect() })
}
