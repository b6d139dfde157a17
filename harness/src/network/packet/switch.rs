//! Moving packets between the hosts' TUN devices, as the link table says.

use std::collections::HashMap;
use std::convert::Infallible;
use std::io;
use std::task::{Context, Poll, Waker};
use std::time::{Duration, Instant};

use etherparse::Ipv4Slice;
use usurp_checker::EndPoint;
use usurp_workloads::{CutMode, DurationRange, LinkTable};

use super::lane::Lane;
use super::resets::Connections;
use super::subnet;
use crate::os::{Alarm, Tun};

/// Above the devices' MTU, which is Ethernet's.
const MAX_PACKET_BYTES: usize = 2048;

pub struct Switch {
    tuns: Vec<Tun>,
    links: LinkTable,
    latency: Option<DurationRange>,
    /// Only those with a packet in them.
    lanes: HashMap<(EndPoint, EndPoint), Lane>,
    connections: Connections,
    /// Resets that have yet to be given to a host.
    forged: Vec<(EndPoint, Vec<u8>)>,
    /// The host that is heard first, in turn, so that one that floods starves no other.
    first: usize,
    alarm: Alarm,
    waker: Waker,
}

impl Switch {
    pub fn new(tuns: Vec<Tun>, latency: Option<DurationRange>) -> Self {
        Self {
            links: LinkTable::healthy(tuns.len()),
            tuns,
            latency,
            lanes: HashMap::new(),
            connections: Connections::default(),
            forged: Vec::new(),
            first: 0,
            alarm: Alarm::default(),
            waker: Waker::noop().clone(),
        }
    }

    pub fn links(&self) -> &LinkTable {
        &self.links
    }

    pub fn set_links(&mut self, links: LinkTable) {
        let latest = Instant::now() + self.latency.map_or(Duration::ZERO, |range| range.most);
        self.lanes.retain(|link, _| links[*link].cut.is_none());
        for (link, lane) in &mut self.lanes {
            if !links[*link].is_degraded() {
                lane.hurry(latest);
            }
        }
        self.reset(&links.resetting());
        self.links = links;
    }

    pub fn reset(&mut self, links: &[(EndPoint, EndPoint)]) {
        for (at, peer) in links.iter().flat_map(|&(a, b)| [(a, b), (b, a)]) {
            let resets = self.connections.reset(subnet::address_of(at), subnet::address_of(peer));
            self.forged.extend(resets.into_iter().map(|reset| (at, reset)));
        }
        self.waker.wake_by_ref();
    }

    /// Ready only if a device fails.
    pub fn poll(&mut self, cx: &mut Context) -> Poll<io::Result<Infallible>> {
        self.waker.clone_from(cx.waker());
        for (to, reset) in self.forged.drain(..) {
            self.tuns[to.0].send(&reset)?;
        }
        let (hosts, mut packet) = (self.tuns.len(), [0; MAX_PACKET_BYTES]);
        self.first = (self.first + 1) % hosts;
        for from in (self.first..hosts).chain(0..self.first) {
            while let Poll::Ready(length) = self.tuns[from].poll_receive(cx, &mut packet)? {
                self.route(EndPoint(from), &packet[..length])?;
            }
        }
        while let Some(due) = self.deliver_due()? {
            if self.alarm.poll_until(cx, due)?.is_pending() {
                break;
            }
        }
        Poll::Pending
    }

    /// What is not IPv4 for another host has nowhere to go.
    fn route(&mut self, from: EndPoint, packet: &[u8]) -> io::Result<()> {
        let Ok(parsed) = Ipv4Slice::from_slice(packet) else {
            return Ok(());
        };
        let Some(to) = subnet::host_at(parsed.header().destination_addr(), self.tuns.len()) else {
            return Ok(());
        };
        let link = self.links[(from, to)];
        let refuse = [link.cut, self.links[(to, from)].cut].contains(&Some(CutMode::Reset));
        if let Some(answer) = self.connections.inspect(&parsed, refuse) {
            return self.tuns[from.0].send(&answer);
        }
        if link.cut.is_some() {
            return Ok(());
        }
        if self.latency.is_none() && !link.is_degraded() && !self.lanes.contains_key(&(from, to)) {
            return self.tuns[to.0].send(packet);
        }
        let lane = self.lanes.entry((from, to)).or_default();
        lane.admit(packet, &link.impairment, self.latency, Instant::now(), &mut rand::rng());
        Ok(())
    }

    /// Returns when the next packet is due.
    fn deliver_due(&mut self) -> io::Result<Option<Instant>> {
        for ((_, to), lane) in &mut self.lanes {
            while let Some(packet) = lane.take_due(Instant::now()) {
                self.tuns[to.0].send(&packet)?;
            }
        }
        self.lanes.retain(|_, lane| lane.next_due().is_some());
        Ok(self.lanes.values().filter_map(Lane::next_due).min())
    }
}
