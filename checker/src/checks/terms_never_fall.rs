//! `terms-never-fall`: a node remembers its term, across restarts too.

use rustc_hash::FxHashMap;

use crate::cluster::Sighting;
use crate::findings::{Charge, Findings, Scene};
use crate::{Check, EndPoint, Term};

const CHECK: Check = Check::TermsNeverFall;

/// Logs lag behind polls by an unknown time, so each is compared only with its own kind.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
enum Source {
    Log,
    Poll,
}

#[derive(Debug, Default)]
pub(crate) struct TermsNeverFall {
    /// The last term stated and its line. Keeping the last, not the highest, reports a fall once.
    stated: FxHashMap<(EndPoint, Source), (Term, u64)>,
}

impl TermsNeverFall {
    pub fn status(&mut self, scene: Scene, sighting: &Sighting, findings: &mut Findings) {
        let &Sighting { status, place, node, late, .. } = sighting;
        let Some(term) = status.term.filter(|_| !late) else {
            return;
        };
        let source = status.since.map_or(Source::Log, |_| Source::Poll);
        let Some((before, line)) = self.stated.insert((node, source), (term, place.line)) else {
            return;
        };
        // No term is below zero.
        if before > Term(0) {
            findings.witness(CHECK);
        }
        if term < before {
            findings.accuse(CHECK, scene.cluster, || Charge {
                t: place.t,
                nodes: vec![node],
                lines: vec![line, place.line],
                message: format!(
                    "{} fell from {} to {term}: a node must store a term before it reports it",
                    scene.name(node),
                    scene.term(before),
                ),
            });
        }
    }
}
