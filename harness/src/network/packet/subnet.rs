//! The end points' addresses. Every trial has the same ones, in namespaces of its own.

use std::net::Ipv4Addr;

use usurp_checker::EndPoint;

/// From the range that RFC 2544 sets aside for benchmarks, which nothing routes.
const PREFIX: [u8; 3] = [198, 18, 0];
pub const NETMASK: Ipv4Addr = Ipv4Addr::new(255, 255, 255, 0);

/// `n3` is 198.18.0.3.
pub fn address_of(host: EndPoint) -> Ipv4Addr {
    let [a, b, c] = PREFIX;
    Ipv4Addr::new(a, b, c, host.0 as u8 + 1)
}

/// Which of the first `hosts` end points has this address.
pub fn host_at(address: Ipv4Addr, hosts: usize) -> Option<EndPoint> {
    let host = EndPoint(address.octets()[3].checked_sub(1)?.into());
    (host.0 < hosts && address_of(host) == address).then_some(host)
}
