//! The packets on their way along one directed link.

use std::collections::VecDeque;
use std::time::{Duration, Instant};

use rand::Rng;
use usurp_workloads::{Chance, DurationRange, Impairment};

/// Beyond this a packet is dropped, as by a router whose buffer is full.
const MAX_QUEUED_BYTES: usize = 1 << 20;
/// How long a packet that is to be overtaken waits for another to do it.
const OVERTAKE_WITHIN: Duration = Duration::from_millis(100);

#[derive(Default)]
pub struct Lane {
    /// With the time at which each is due. Only the front is ever sent, so jitter keeps the order.
    queue: VecDeque<(Instant, Vec<u8>)>,
    queued_bytes: usize,
    /// It goes behind the next packet, or at its time.
    aside: Option<(Instant, Vec<u8>)>,
    /// When a throttled link is free again.
    busy_until: Option<Instant>,
}

impl Lane {
    pub fn admit(
        &mut self,
        packet: &[u8],
        impairment: &Impairment,
        latency: Option<DurationRange>,
        now: Instant,
        dice: &mut impl Rng,
    ) {
        let [lost, doubled, overtaken] =
            [impairment.loss, impairment.duplicate, impairment.reorder]
                .map(|chance| chance.is_some_and(|chance: Chance| chance.strikes(dice)));
        if lost || self.queued_bytes >= MAX_QUEUED_BYTES {
            return;
        }
        let free = self.busy_until.map_or(now, |until| until.max(now));
        self.busy_until = impairment.bandwidth.map(|it| free + it.time_for(packet.len()));
        let delays = latency.into_iter().chain(impairment.delay);
        let due = self.busy_until.unwrap_or(now) + delays.map(|range| range.draw(dice)).sum();
        if doubled {
            self.push(due, packet.to_vec());
        }
        if overtaken && self.aside.is_none() {
            self.aside = Some((due + OVERTAKE_WITHIN, packet.to_vec()));
        } else {
            self.push(due, packet.to_vec());
            self.rejoin(due);
        }
    }

    fn push(&mut self, due: Instant, packet: Vec<u8>) {
        self.queued_bytes += packet.len();
        self.queue.push_back((due, packet));
    }

    fn rejoin(&mut self, due: Instant) {
        if let Some((_, packet)) = self.aside.take() {
            self.push(due, packet);
        }
    }

    /// A repaired link owes nothing to the delay that it had.
    pub fn hurry(&mut self, latest: Instant) {
        self.rejoin(latest);
        self.busy_until = None;
        for (due, _) in &mut self.queue {
            *due = latest.min(*due);
        }
    }

    /// None if it is empty.
    pub fn next_due(&self) -> Option<Instant> {
        let next = self.queue.front().or(self.aside.as_ref());
        next.map(|(due, _)| *due)
    }

    pub fn take_due(&mut self, now: Instant) -> Option<Vec<u8>> {
        let due = self.next_due().filter(|due| *due <= now)?;
        if self.queue.is_empty() {
            self.rejoin(due);
        }
        let (_, packet) = self.queue.pop_front()?;
        self.queued_bytes -= packet.len();
        Some(packet)
    }
}

#[cfg(test)]
mod tests {
    use usurp_workloads::{Step, trial_dice};

    use super::*;

    const MS: Duration = Duration::from_millis(1);

    /// Sends 100-byte packets numbered from 0, one each millisecond. Returns arrivals in milliseconds.
    fn carry(options: &str, packets: u8) -> Vec<(u8, u128)> {
        let step: Step = serde_yaml::from_str(&format!("{{slow: all, {options}}}")).unwrap();
        let (mut lane, mut dice, start) = (Lane::default(), trial_dice(1, 1), Instant::now());
        let mut arrivals = Vec::new();
        for tick in 0..1000 {
            let now = start + MS * tick;
            if tick < packets.into() {
                lane.admit(
                    &[tick as u8; 100],
                    &step.impairment(Default::default()),
                    None,
                    now,
                    &mut dice,
                );
            }
            let due = std::iter::from_fn(|| lane.take_due(now));
            arrivals.extend(due.map(|packet| (packet[0], tick.into())));
        }
        arrivals
    }

    #[test]
    fn jitter_delays_within_its_range_and_keeps_the_order() {
        let arrivals = carry("delay: 10ms-50ms", 200);
        assert!(arrivals.iter().map(|it| it.0).eq(0..200));
        assert!(arrivals.iter().all(|&(sent, at)| (10..=50).contains(&(at - u128::from(sent)))));
    }

    #[test]
    fn loss_and_duplication_strike_their_share() {
        assert!((130..170).contains(&carry("loss: 25%", 200).len()));
        assert_eq!(carry("loss: 100%", 200), []);
        assert_eq!(carry("duplicate: 100%", 2), [(0, 0), (0, 0), (1, 1), (1, 1)]);
    }

    #[test]
    fn a_reordered_packet_follows_the_next_or_goes_alone_in_the_end() {
        assert_eq!(carry("reorder: 100%", 3), [(1, 1), (0, 1), (2, 102)]);
    }

    #[test]
    fn a_throttled_link_spaces_packets_by_their_size() {
        assert_eq!(carry("bandwidth: 800B/s", 3), [(0, 125), (1, 250), (2, 375)]);
    }

    #[test]
    fn a_repair_releases_what_a_full_lane_took() {
        let impairment = Impairment { delay: Some("1h".parse().unwrap()), ..Impairment::default() };
        let (mut lane, now) = (Lane::default(), Instant::now());
        for _ in 0..2000 {
            lane.admit(&[0; 1024], &impairment, None, now, &mut trial_dice(1, 1));
        }
        assert_eq!(lane.take_due(now), None);
        lane.hurry(now);
        assert_eq!(std::iter::from_fn(|| lane.take_due(now)).count(), 1024);
    }
}
