//! Measures what an election wastes without breaking a rule.

use std::collections::{BTreeMap, BTreeSet};

use crate::cluster::Sighting;
use crate::findings::Scene;
use crate::{EndPoint, EndPoints, Judgement, Micros, Term};

#[derive(Debug, Default)]
pub(crate) struct Churn {
    /// The newest term, once the election has been due and led in this quiet spell.
    undisturbed_term: Option<Term>,
    /// A step has begun and has yet to show an effect, as when a leader hands over on SIGTERM.
    mid_step: bool,
    /// The terms that nodes have been in, as long as no leader is known for them.
    leaderless: BTreeSet<Term>,
    highest_term: Term,
    /// How long each deposed leader has claimed so far, while running.
    stale_claims: BTreeMap<EndPoint, Micros>,
    claiming: EndPoints,
}

impl Churn {
    pub fn status(&mut self, scene: Scene, sighting: &Sighting) {
        let is_news = scene.election.news.changed == Some(sighting.place.line);
        // Term 0 is where nodes begin, not an election that failed.
        if let Some(term) = sighting.term.filter(|&term| is_news && term > Term(0)) {
            self.highest_term = self.highest_term.max(term);
            if scene.election.had_leader(term) {
                self.leaderless.remove(&term);
            } else {
                self.leaderless.insert(term);
            }
        }
    }

    pub fn step(&mut self) {
        self.mid_step = true;
    }

    pub fn elapse(&mut self, time: Micros) {
        for node in self.claiming.iter() {
            let so_far = self.stale_claims.entry(node).or_default();
            *so_far = *so_far + time;
        }
    }

    pub fn settle(&mut self, scene: Scene, judgement: &mut Judgement) {
        let Scene { cluster, election } = scene;
        if cluster.is_disturbed() {
            (self.undisturbed_term, self.mid_step) = (None, false);
        }
        if let Some(term) = self.undisturbed_term.filter(|_| !self.mid_step) {
            let newer = election.news.reigns.iter().filter(|(reign, _)| reign.term > term);
            judgement.needless_elections += newer.count() as u64;
        }
        if election.leader.is_some() && cluster.owes_leader(election) {
            self.undisturbed_term = election.newest.map(|reign| reign.term);
        }

        let deposed = election.deposed();
        self.claiming = deposed & cluster.running();
        let over = self.stale_claims.extract_if(.., |&node, _| !deposed.contains(node));
        judgement.stale_claims.extend(over.map(|(_, length)| length));
    }

    pub fn finish(&self, judgement: &mut Judgement) {
        judgement.stale_claims.extend(self.stale_claims.values());
        judgement.terms_burned += self.leaderless.range(..self.highest_term).count() as u64;
    }
}
