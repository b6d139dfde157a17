//! Consensus leasing in the simulated cluster, on clocks that drift by the full 5%.

mod host;
mod promises;
mod rules;
mod storms;

use std::time::Duration;

use super::config::Bug;
use super::status::{Roles, Standing, Status};
use crate::simulation::{self, ms};
use host::Host;

type Cluster = simulation::Cluster<Host>;

/// Picks one of the two elections.
type Group = fn(Roles) -> Standing;
const MASTER: Group = |roles| roles.master;
const SINGLETON: Group = |roles| roles.singleton;

/// Long enough for any one change to play out.
const WHILE: Duration = ms(2000);

/// All start at once, so `n0` wins the tie and is master, and `n1` has the singleton.
fn settled(seed: u64, size: usize, bug: Bug) -> Cluster {
    let mut cluster = Cluster::new(seed, size, 0.05, move |boot, out| Host::start(boot, bug, out));
    cluster.run_for(WHILE);
    cluster
}

impl Cluster {
    fn statuses(&self) -> impl Iterator<Item = (usize, Status)> {
        let status = |(node, host): (usize, &Host)| Some((node, host.server.as_ref()?.status()));
        self.running().filter_map(status)
    }

    /// Who says "I lead", and for which term.
    fn leaders(&self, group: Group) -> Vec<(usize, u64)> {
        let standings = self.statuses().map(|(node, s)| (node, group(s.roles)));
        let leaders = standings.filter(|(_, standing)| standing.role == "leader");
        leaders.map(|(node, s)| (node, s.term)).collect()
    }

    fn leader(&self, group: Group) -> Option<usize> {
        self.leaders(group).first().map(|&(node, _)| node)
    }

    /// Polls every running server, as the harness would.
    fn poll(&mut self) {
        for node in 0..self.size() {
            self.request(node, serde::de::IgnoredAny);
        }
    }

    /// Runs for `span`, and says whether two ever led the same group at once.
    fn overlaps_within(&mut self, span: Duration) -> bool {
        self.poll();
        let overlap = |c: &Cluster| [MASTER, SINGLETON].iter().any(|&g| c.leaders(g).len() > 1);
        self.run_until(span, overlap)
    }

    fn roles_of(&self, node: usize) -> Vec<&'static str> {
        let lines = self.reports.iter();
        let lines = lines.filter(|(from, line)| *from == node && line.group.is_none());
        let mut roles: Vec<_> = lines.map(|(_, line)| line.role).collect();
        roles.dedup();
        roles
    }

    fn stop_server(&mut self, node: usize) {
        self.act(node, |host, _, _| host.server = None);
    }
}
