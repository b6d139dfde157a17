//! Resetting TCP connections from the middle, as a firewall does.
//!
//! A host believes a reset only if it has the very sequence number that the host expects. So the
//! last acknowledgement of each end is remembered, and in case that is out of date, whatever a
//! reset connection still sends is answered with another reset.

use std::collections::HashMap;
use std::net::{Ipv4Addr, SocketAddrV4};

use etherparse::{IpNumber, Ipv4Slice, PacketBuilder, TcpSlice};

const HOPS: u8 = 64;

/// The sender's address, then the receiver's.
type Ends = (SocketAddrV4, SocketAddrV4);

/// One end of a connection.
#[derive(Default)]
struct End {
    expects: Option<u32>,
    finished: bool,
    reset: bool,
}

#[derive(Default)]
pub struct Connections(HashMap<Ends, End>);

impl Connections {
    /// Notes a packet that is being sent. If it is not to go on, returns the answer to it.
    /// With `refuse`, no connection may go on or begin.
    pub fn inspect(&mut self, packet: &Ipv4Slice, refuse: bool) -> Option<Vec<u8>> {
        let (header, payload) = (packet.header(), packet.payload());
        let is_tcp = payload.ip_number == IpNumber::TCP && !payload.fragmented;
        let segment = TcpSlice::from_slice(payload.payload).ok().filter(|_| is_tcp)?;
        let from = SocketAddrV4::new(header.source_addr(), segment.source_port());
        let to = SocketAddrV4::new(header.destination_addr(), segment.destination_port());
        let expects = segment.ack().then(|| segment.acknowledgment_number());
        if segment.rst() {
            self.forget(from, to);
            return None;
        }
        if refuse || !segment.syn() && self.0.get(&(from, to)).is_some_and(|end| end.reset) {
            // A host that is only dialling expects no number yet, but wants its own acknowledged.
            let greeting = segment.sequence_number().wrapping_add(1);
            return Some(reset((from, to), expects.unwrap_or(0), greeting));
        }
        if segment.syn() {
            self.0.insert((from, to), End::default());
        }
        let end = self.0.get_mut(&(from, to))?;
        end.expects = expects;
        end.finished |= segment.fin();
        if end.finished && self.0.get(&(to, from)).is_none_or(|other| other.finished) {
            self.forget(from, to);
        }
        None
    }

    fn forget(&mut self, a: SocketAddrV4, b: SocketAddrV4) {
        self.0.remove(&(a, b));
        self.0.remove(&(b, a));
    }

    /// The packets that tell the host at `at` that its connections with `peer` are over.
    pub fn reset(&mut self, at: Ipv4Addr, peer: Ipv4Addr) -> Vec<Vec<u8>> {
        let between = |(from, to): &Ends| (*from.ip(), *to.ip()) == (at, peer);
        let open = self.0.iter_mut().filter(|(ends, end)| between(ends) && !end.reset);
        open.filter_map(|(ends, end)| {
            end.reset = true;
            Some(reset(*ends, end.expects?, 0))
        })
        .collect()
    }
}

fn reset((sender, peer): Ends, sequence: u32, acknowledged: u32) -> Vec<u8> {
    let mut packet = Vec::new();
    PacketBuilder::ipv4(peer.ip().octets(), sender.ip().octets(), HOPS)
        .tcp(peer.port(), sender.port(), sequence, 0)
        .rst()
        .ack(acknowledged)
        .write_to_vec(&mut packet, &[])
        .expect("a segment with no payload fits in a packet");
    packet
}
