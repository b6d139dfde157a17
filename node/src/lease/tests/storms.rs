//! Random faults, judged as the harness judges them.

use std::collections::BTreeMap;

use rand::Rng;

use super::*;
use crate::lease::server::StartTime;

impl Cluster {
    /// Start times are drawn at random, so that restarts often challenge the master.
    fn disturb_node_or_server(&mut self) {
        let node = self.random.random_range(0..self.size());
        let start_time = StartTime::Measured(self.now.mul_f64(self.random.random()));
        match self.random.random_range(0..7) {
            0 => self.stop_server(node),
            1 => self.act(node, |host, _, _| host.manager_is_paused ^= true),
            2 => self.act(node, |host, now, out| host.start_server(now, start_time, out)),
            _ => self.disturb(),
        }
    }

    fn linked(&self, node: usize, among: &[usize]) -> usize {
        among.iter().filter(|&&n| self.is_linked(node, n)).count()
    }

    fn servers(&self) -> Vec<usize> {
        self.statuses().map(|(node, _)| node).collect()
    }

    /// Whether some servers each reach a majority within their own number.
    fn recovery_is_due(&self) -> bool {
        let mut core = self.servers();
        for _ in 0..self.size() {
            let before = core.clone();
            core.retain(|&node| self.linked(node, &before) > self.size() / 2);
        }
        !core.is_empty()
    }

    fn is_led(&self, group: Group) -> bool {
        let shut_down = self.running().count() - self.servers().len();
        let backed = |leader| 2 * (self.linked(leader, &self.servers()) + shut_down) >= self.size();
        self.leader(group).is_some_and(backed)
    }

    /// Who led each term of a group, having checked that terms only ever rose.
    fn reigns(&self, group: Option<&str>) -> BTreeMap<u64, usize> {
        let mut reigns = BTreeMap::new();
        for &(node, line) in &self.reports {
            if let (Some(term), "leader", true) = (line.term, line.role, line.group == group) {
                assert_eq!(*reigns.entry(term).or_insert(node), node, "two led {term}");
                assert_eq!(reigns.keys().last(), Some(&term), "{term} came back");
            }
        }
        reigns
    }
}

#[test]
fn leases_never_overlap_and_terms_only_rise() {
    for seed in 0..150 {
        let mut cluster = settled(seed, 1 + seed as usize % 6, Bug::None);
        for _ in 0..40 {
            cluster.disturb_node_or_server();
            let longest = if cluster.random.random() { 100 } else { 1000 };
            let span = ms(cluster.random.random_range(0..longest));
            assert!(!cluster.overlaps_within(span), "seed {seed}");
        }
        assert!(!cluster.reigns(None).is_empty());
        assert!(!cluster.reigns(Some("singleton")).is_empty());
    }
}

#[test]
fn whenever_recovery_is_due_it_comes_and_lasts() {
    for seed in 0..100 {
        let mut cluster = settled(seed, 2 + seed as usize % 5, Bug::None);
        for _ in 0..10 {
            for _ in 0..3 {
                let span = ms(cluster.random.random_range(0..600));
                cluster.run_for(span);
                cluster.disturb_node_or_server();
            }
            if !cluster.recovery_is_due() {
                continue;
            }
            let terms = |c: &Cluster| [None, Some("singleton")].map(|g| c.reigns(g).len());
            let before = terms(&cluster);
            cluster.run_for(WHILE);
            let unled = |c: &Cluster| !c.is_led(MASTER) || !c.is_led(SINGLETON);
            assert!(!cluster.run_until(ms(1000), unled), "seed {seed}");
            let new_terms = [0, 1].map(|group| terms(&cluster)[group] - before[group]);
            assert!(new_terms.iter().all(|&count| count < 4), "seed {seed}");
        }
    }
}
