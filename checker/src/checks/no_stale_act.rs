//! `no-stale-act`: an old leader does not act after its successor has, unless it is fenced off.

use std::collections::BTreeMap;

use rustc_hash::FxHashSet;

use crate::cluster::Place;
use crate::event::Act;
use crate::findings::{Charge, Findings, Scene};
use crate::term_map::TermMap;
use crate::{Check, EndPoint, Term};

const CHECK: Check = Check::NoStaleAct;

#[derive(Clone, Copy, Debug)]
struct Deed {
    node: EndPoint,
    place: Place,
}

#[derive(Debug, Default)]
pub(crate) struct NoStaleAct {
    /// The first use of each token.
    tokens: TermMap<Deed>,
    highest_token: Option<Term>,
    /// Each node's first act in the highest term that it has acted in.
    highest_terms: BTreeMap<EndPoint, (Term, Deed)>,
    last_actor: Option<EndPoint>,
    /// The first line on which each node acted with neither a token nor a known term.
    unplaced: BTreeMap<EndPoint, u64>,
    accused: FxHashSet<(EndPoint, Term)>,
}

impl NoStaleAct {
    pub fn act(
        &mut self,
        scene: Scene,
        place: Place,
        node: EndPoint,
        act: &Act,
        findings: &mut Findings,
    ) {
        if !findings.judges(CHECK) {
            return;
        }
        let deed = Deed { node, place };
        let term = act.term.or(scene.election.highest_led(node));
        match (act.token, term) {
            (Some(token), _) => {
                self.fenced(scene, deed, token, findings);
                if Some(token) < self.highest_token {
                    return findings.witness(CHECK);
                }
                self.highest_token = Some(token);
            }
            (None, Some(term)) => self.unfenced(scene, deed, term, findings),
            (None, None) => {
                self.unplaced.entry(node).or_insert(place.line);
                return;
            }
        }
        if self.last_actor.replace(node).is_some_and(|last| last != node) {
            findings.witness(CHECK);
        }
        if let Some(term) = term
            && self.highest_terms.get(&node).is_none_or(|&(highest, _)| highest < term)
        {
            self.highest_terms.insert(node, (term, deed));
        }
    }

    fn fenced(&mut self, scene: Scene, deed: Deed, token: Term, findings: &mut Findings) {
        let first = *self.tokens.get_or(token, || deed);
        if first.node != deed.node {
            self.accuse(scene, token, [deed, first], findings, || {
                format!(
                    "{} and {} both acted for {} with fencing token {token}, so the token cannot \
                     keep either out: each leader needs a higher one than the last",
                    scene.name(first.node),
                    scene.name(deed.node),
                    scene.subject(),
                )
            });
        }
    }

    fn unfenced(&mut self, scene: Scene, deed: Deed, term: Term, findings: &mut Findings) {
        let others = self.highest_terms.values().filter(|(_, other)| other.node != deed.node);
        if let Some(&(newer, successor)) = others.max_by_key(|(term, _)| *term)
            && term <= newer
        {
            self.accuse(scene, term, [deed, successor], findings, || {
                format!(
                    "{} acted as leader of {} {} after {} had acted in {}: \
                     have acts carry a fencing token that the resource checks",
                    scene.name(deed.node),
                    scene.term(term),
                    deed.place.t - successor.place.t,
                    scene.name(successor.node),
                    scene.term(newer),
                )
            });
        }
    }

    /// Accuses a node once for each term or token, however often it acts with it.
    fn accuse(
        &mut self,
        scene: Scene,
        number: Term,
        [deed, earlier]: [Deed; 2],
        findings: &mut Findings,
        message: impl FnOnce() -> String,
    ) {
        if self.accused.insert((deed.node, number)) {
            findings.accuse(CHECK, scene.cluster, || Charge {
                t: deed.place.t,
                nodes: vec![deed.node, earlier.node],
                lines: vec![earlier.place.line, deed.place.line],
                message: message(),
            });
        }
    }

    /// An act may outrun the news of its node's first election. If no such news ever came, the
    /// node's acts went unjudged.
    pub fn finish(&self, scene: Scene, findings: &mut Findings) {
        for (&node, line) in &self.unplaced {
            if scene.election.highest_led(node).is_none() {
                findings.doubt(format!(
                    "{} acted with no term or token (line {line}) and was never seen to lead {}, \
                     so its acts cannot be judged",
                    scene.name(node),
                    scene.subject(),
                ));
            }
        }
    }
}
