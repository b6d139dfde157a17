//! `one-vote-per-term`: a node backs one candidate in a term, across restarts too.

use rustc_hash::FxHashMap;

use crate::cluster::Place;
use crate::event::Vote;
use crate::findings::{Charge, Findings, Scene};
use crate::{Check, EndPoint, Name, Term};

const CHECK: Check = Check::OneVotePerTerm;

#[derive(Debug)]
struct Ballot {
    candidate: Name,
    line: u64,
}

#[derive(Debug, Default)]
pub(crate) struct OneVotePerTerm {
    /// The last vote for a node, and apart from it the last for an unknown id. Keeping the last,
    /// not the first, reports a repeated vote once.
    ballots: FxHashMap<(EndPoint, Term, bool), Ballot>,
    any_unknown_id: bool,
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
        let Vote {
            term, candidate, ..
        } = vote;
        let known = scene.cluster.find(candidate).is_some();
        self.any_unknown_id |= !known;
        let ballot = Ballot {
            candidate: candidate.clone(),
            line: place.line,
        };
        let earlier = self.ballots.insert((voter, *term, known), ballot);
        let both = |earlier: &Ballot| {
            let (voter, term) = (scene.name(voter), scene.term(*term));
            format!(
                "{voter} voted for both {} and {candidate} in {term}",
                earlier.candidate
            )
        };
        match earlier {
            Some(earlier) if earlier.candidate == *candidate => {}
            Some(earlier) => findings.accuse(CHECK, scene.cluster, || Charge {
                t: place.t,
                nodes: vec![voter],
                lines: vec![earlier.line, place.line],
                message: format!(
                    "{}: a node must store a vote before it casts it",
                    both(&earlier)
                ),
            }),
            None => match self
                .any_unknown_id
                .then(|| self.ballots.get(&(voter, *term, !known)))
                .flatten()
            {
                Some(other) => findings.doubt(format!(
                    "{}, which may be two names for one node: \
                     have the target report votes by node name",
                    both(other),
                )),
                None => findings.witness(CHECK),
            },
        }
    }
}
