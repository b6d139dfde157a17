//! `one-vote-per-term`: a node backs one candidate in a term, across restarts too.

use rustc_hash::FxHashMap;

use crate::cluster::Place;
use crate::event::Vote;
use crate::findings::{Charge, Findings, Scene};
use crate::term_map::TermMap;
use crate::{Check, EndPoint, Name};

const CHECK: Check = Check::OneVotePerTerm;

#[derive(Debug)]
struct Ballot {
    candidate: Name,
    line: u64,
}

/// One node's last vote in each term. Keeping the last, not the first, reports a repeated vote once.
#[derive(Debug, Default)]
struct Ballots {
    for_nodes: TermMap<Ballot>,
    /// Kept apart, because an unknown id may be another name for any node.
    for_unknown_ids: TermMap<Ballot>,
}

#[derive(Debug, Default)]
pub(crate) struct OneVotePerTerm {
    voters: FxHashMap<EndPoint, Ballots>,
}

impl OneVotePerTerm {
    pub fn vote(
        &mut self,
        scene: Scene,
        place: Place,
        voter: EndPoint,
        vote: &Vote,
        findings: &mut Findings,
    ) {
        if !findings.judges(CHECK) {
            return;
        }
        let &Vote { term, ref candidate, .. } = vote;
        let ballot = || Ballot { candidate: candidate.clone(), line: place.line };
        let both = |earlier: &Ballot| {
            let (voter, term) = (scene.name(voter), scene.term(term));
            format!("{voter} voted for both {} and {candidate} in {term}", earlier.candidate)
        };
        let Ballots { for_nodes, for_unknown_ids } = self.voters.entry(voter).or_default();
        let (alike, unlike) = match scene.cluster.find(candidate) {
            Some(_) => (for_nodes, for_unknown_ids),
            None => (for_unknown_ids, for_nodes),
        };
        let earlier = alike.get_or(term, || {
            match unlike.get(term) {
                Some(other) => findings.doubt(format!(
                    "{}, which may be two names for one node: \
                     have the target report votes by node name",
                    both(other),
                )),
                None => findings.witness(CHECK),
            }
            ballot()
        });
        if earlier.candidate != *candidate {
            findings.accuse(CHECK, scene.cluster, || Charge {
                t: place.t,
                nodes: vec![voter],
                lines: vec![earlier.line, place.line],
                message: format!("{}: a node must store a vote before it casts it", both(earlier)),
            });
            *earlier = ballot();
        }
    }
}
