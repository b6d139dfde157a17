//! When a step that waits is over.

use usurp_checker::{Cluster, EndPoint, EndPoints, Micros};

use crate::Awaited;
use crate::sighting::Sightings;

/// How many bounds `await: recovery` lets stalls and restarts put off the decision.
pub(crate) const PATIENCE: f64 = 5.0;

/// How many elections without a new leader are a calm.
pub(crate) const CALM: f64 = 3.0;
/// How many elections to wait for one: enough for `stable-leadership` to see a cluster flap.
pub(crate) const CALM_PATIENCE: f64 = 30.0;

pub(crate) struct Wait {
    /// `None` waits for the deadline alone.
    pub what: Option<Awaited>,
    pub of: EndPoints,
    pub group: Option<String>,
    pub began: Micros,
    pub deadline: Micros,
}

pub(crate) enum Progress {
    /// Look again when something is recorded, or at this time.
    Until(Micros),
    Over {
        node: Option<EndPoint>,
        voted_for: Option<EndPoint>,
    },
    Undecided,
}

impl Wait {
    /// Makes it end by `time`, decided or not.
    pub fn give_up_by(&mut self, time: Micros) {
        self.deadline = self.deadline.min(time);
        if matches!(self.what, Some(Awaited::Recovery | Awaited::Calm)) {
            self.what = Some(Awaited::Leader);
        }
    }

    pub fn progress(
        &self,
        cluster: &Cluster,
        sightings: &mut Sightings,
        election: Micros,
        now: Micros,
    ) -> Progress {
        let over = Progress::Over { node: cluster.leader(None), voted_for: None };
        match self.what {
            Some(Awaited::Recovery) => {
                return match cluster.overdue_at() {
                    Some(overdue) if now > overdue => over,
                    Some(_) if now >= self.deadline => Progress::Undecided,
                    Some(overdue) => Progress::Until(self.deadline.min(overdue + Micros(1))),
                    None => over,
                };
            }
            Some(Awaited::Calm) => {
                let crowned = cluster.newest_leader(None).map(|reign| reign.seen);
                let calm = self.began.max(crowned.unwrap_or_default()) + election.times(CALM);
                let end = match cluster.overdue_at() {
                    // Only the bound may end a wait on a cluster that owes a leader.
                    Some(overdue) => (overdue + Micros(1)).min(self.deadline + cluster.bound()),
                    None => calm.min(self.deadline),
                };
                return if now < end { Progress::Until(end) } else { over };
            }
            Some(Awaited::Leader) if cluster.is_led() => return over,
            Some(Awaited::Agreement) if agrees(cluster) => return over,
            Some(what) => {
                if let Some(seen) = sightings.take(what, self.of, self.group.as_deref()) {
                    return Progress::Over { node: Some(seen.node), voted_for: seen.voted_for };
                }
            }
            None => {}
        }
        match now < self.deadline {
            true => Progress::Until(self.deadline),
            false => Progress::Over { node: None, voted_for: None },
        }
    }
}

/// Whether every running node follows the leader, as far as it tells.
fn agrees(cluster: &Cluster) -> bool {
    let Some(leader) = cluster.leader(None) else {
        return false;
    };
    let term = cluster.belief(leader, None).term;
    let others = (cluster.nodes() & cluster.running()) - leader.into();
    others.iter().map(|node| cluster.belief(node, None)).all(|belief| {
        let settled =
            belief.role.is_some_and(|role| role != "leader" && !role.ends_with("candidate"));
        settled && (!cluster.has_terms() || belief.term.is_none_or(|own| Some(own) == term))
    })
}

/// How long this cluster takes to elect, which is what `hold: 2 elections` counts in.
#[derive(Default)]
pub(crate) struct Pace {
    sorted: Vec<Micros>,
}

impl Pace {
    pub fn record(&mut self, recovery: Micros) {
        self.sorted.insert(self.sorted.partition_point(|other| *other < recovery), recovery);
    }

    /// The upper quartile: a handover or a heal can end a recovery much faster than a timeout does.
    pub fn election(&self, bound: Micros) -> Micros {
        let measured = self.sorted.get(self.sorted.len() * 3 / 4).copied();
        measured.unwrap_or(bound.times(0.1)).max(bound.times(0.01))
    }
}
