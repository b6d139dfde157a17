//! The checks, one to a file.

mod bounded_recovery;
mod exclusive_leadership;
pub(crate) mod no_crash;
mod no_stale_act;
mod one_leader_per_term;
mod one_vote_per_term;
mod stable_leadership;
mod terms_never_fall;

pub(crate) use bounded_recovery::BoundedRecovery;
pub(crate) use stable_leadership::StableLeadership;

use crate::Check;
use crate::cluster::Sighting;
use crate::findings::{Findings, Scene};

/// The checks that every election gets, each group apart.
#[derive(Debug, Default)]
pub(crate) struct Safety {
    one_leader: one_leader_per_term::OneLeaderPerTerm,
    exclusive: exclusive_leadership::ExclusiveLeadership,
    rising_terms: terms_never_fall::TermsNeverFall,
    pub one_vote: one_vote_per_term::OneVotePerTerm,
    pub acts: no_stale_act::NoStaleAct,
}

impl Safety {
    pub fn status(&mut self, scene: Scene, sighting: &Sighting, findings: &mut Findings) {
        if findings.judges(Check::OneLeaderPerTerm) {
            self.one_leader.status(scene, sighting, findings);
        }
        if findings.judges(Check::ExclusiveLeadership) {
            self.exclusive.status(scene, sighting, findings);
        }
        if findings.judges(Check::TermsNeverFall) {
            self.rising_terms.status(scene, sighting, findings);
        }
    }

    pub fn finish(&self, scene: Scene, findings: &mut Findings) {
        self.exclusive.finish(scene, findings);
        self.acts.finish(scene, findings);
    }
}
