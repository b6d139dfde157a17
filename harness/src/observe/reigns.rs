//! Numbers for the reigns of a system that has no terms.
//!
//! A claim that keeps an old number while a newer reign exists is an accusation. So a claim keeps
//! its number only where the node cannot have won again; otherwise it begins a new reign.

use std::collections::HashMap;

use usurp_checker::{Cluster, EndPoint, EndPoints, Micros, Name, Term};

use super::interpreter::Origin;

#[derive(Default)]
pub struct Reigns {
    /// Whether the target promises that two nodes never lead at once.
    exclusive: bool,
    /// Since when each node has been frozen or cut off from all that could grant it the lease.
    out_of_contact: HashMap<EndPoint, Micros>,
    groups: HashMap<Option<Name>, Succession>,
}

#[derive(Default)]
struct Succession {
    newest: Term,
    /// The newest reign's holder led at some instant after this one.
    newest_held_after: Micros,
    /// Whether each node's latest reign was announced in its log.
    announced: EndPoints,
}

impl Reigns {
    pub fn new(exclusive: bool) -> Self {
        Self { exclusive, ..Self::default() }
    }

    pub fn note_contact(&mut self, frozen: EndPoints, cluster: &Cluster, now: Micros) {
        for node in cluster.nodes().iter() {
            if frozen.contains(node) || !cluster.reaches_quorum(node) {
                self.out_of_contact.entry(node).or_insert(now);
            } else {
                self.out_of_contact.remove(&node);
            }
        }
    }

    /// The reign in which `node` says that it leads. None for an answer too old to place.
    pub fn number(
        &mut self,
        node: EndPoint,
        group: &Option<Name>,
        origin: Origin,
        cluster: &Cluster,
    ) -> Option<Term> {
        let succession = self.groups.entry(group.clone()).or_default();
        let belief = cluster.belief(node, group.as_deref());
        let held = belief.term.filter(|_| belief.role.as_deref() == Some("leader"));
        let successor_seen =
            cluster.newest_leader(group.as_deref()).map_or(Micros(0), |reign| reign.seen);
        let cut_off = self
            .out_of_contact
            .get(&node)
            .is_some_and(|since| *since < succession.newest_held_after);
        // Where a deposed leader may go on claiming, that is no sign of an election.
        let may_linger = !self.exclusive && cluster.leader(group.as_deref()).is_some();
        let (keeps_number, held_after) = match origin {
            Origin::Poll { since } if since < belief.at => return None,
            Origin::Poll { since } => (
                cut_off
                    || may_linger
                    || since <= successor_seen
                    || succession.announced.contains(node),
                since,
            ),
            Origin::Log { written_after } => (cut_off, written_after),
        };
        match held {
            Some(reign) if reign != succession.newest && keeps_number => return held,
            Some(reign) if reign == succession.newest => {}
            _ => {
                succession.newest = Term(succession.newest.0 + 1);
                succession.announced.remove(node);
            }
        }
        succession.newest_held_after = held_after;
        if matches!(origin, Origin::Log { .. }) {
            succession.announced.insert(node);
        }
        Some(succession.newest)
    }
}

#[cfg(test)]
mod tests {
    use usurp_checker::event::{Process, ProcessState, Status};
    use usurp_checker::{Checker, Event, Quorum, Record, Start};

    use super::*;

    const A: EndPoint = EndPoint(0);
    const B: EndPoint = EndPoint(1);

    struct Story {
        checker: Checker,
        reigns: Reigns,
        now: Micros,
    }

    impl Story {
        fn new() -> Self {
            let start = Start {
                nodes: vec!["a".into(), "b".into()],
                quorum: Quorum::Any,
                ..Start::default()
            };
            Self {
                checker: Checker::new(&start).unwrap(),
                reigns: Reigns::new(true),
                now: Micros(0),
            }
        }

        fn tick(&mut self) -> Micros {
            self.now.0 += 1;
            self.now
        }

        fn freeze(&mut self, nodes: EndPoints) {
            let now = self.tick();
            self.reigns.note_contact(nodes, self.checker.cluster(), now);
        }

        fn claim(&mut self, node: EndPoint, origin: Origin) -> u64 {
            let term = self.reigns.number(node, &None, origin, self.checker.cluster());
            let node = self.checker.cluster().name(node).clone();
            let status = Status {
                since: None,
                node,
                term,
                role: "leader".into(),
                leader: None,
                group: None,
            };
            self.record(Event::Status(status));
            term.unwrap().0
        }

        fn record(&mut self, event: Event) {
            let t = self.tick();
            self.checker.push(t.0, &Record { t, event }).unwrap();
            self.checker.settle();
        }

        fn becomes(&mut self, node: &str, state: ProcessState) {
            self.record(Event::Process(Process {
                node: node.into(),
                state,
                part: None,
                detail: None,
            }));
        }

        fn answers(&mut self, node: EndPoint) -> u64 {
            let since = self.tick();
            self.claim(node, Origin::Poll { since })
        }

        fn logs(&mut self, node: EndPoint) -> u64 {
            let written_after = self.tick();
            self.claim(node, Origin::Log { written_after })
        }
    }

    #[test]
    fn a_node_may_have_won_again_between_two_polls() {
        let mut story = Story::new();
        assert_eq!([A, A, B, A].map(|node| story.answers(node)), [1, 1, 2, 3]);
    }

    #[test]
    fn where_claims_may_overlap_an_old_one_is_no_election_while_its_successor_leads() {
        let mut story = Story { reigns: Reigns::new(false), ..Story::new() };
        story.becomes("a", ProcessState::Running);
        story.becomes("b", ProcessState::Running);
        assert_eq!([A, B, A, B, A].map(|node| story.answers(node)), [1, 2, 1, 2, 1]);
        story.becomes("b", ProcessState::Paused);
        assert_eq!(story.answers(A), 3);
    }

    #[test]
    fn a_node_out_of_contact_since_before_its_successor_led_has_not() {
        let mut story = Story::new();
        story.answers(A);
        story.freeze(A.into());
        assert_eq!([B, A].map(|node| story.answers(node)), [2, 1]);
    }

    #[test]
    fn a_moment_of_contact_is_enough_for_the_doubt() {
        let mut story = Story::new();
        story.answers(A);
        story.freeze(A.into());
        story.answers(B);
        story.freeze(EndPoints::NONE);
        story.freeze(A.into());
        assert_eq!(story.answers(A), 3);
    }

    #[test]
    fn a_node_that_logs_its_wins_has_won_again_only_if_it_says_so() {
        let mut story = Story::new();
        assert_eq!([A, B].map(|node| story.logs(node)), [1, 2]);
        assert_eq!(story.answers(A), 1);
        assert_eq!(story.logs(A), 3);
    }

    #[test]
    fn a_slow_answer_does_not_outrank_the_successor() {
        let mut story = Story::new();
        story.answers(A);
        let since = story.tick();
        story.answers(B);
        assert_eq!(story.claim(A, Origin::Poll { since }), 1);
    }
}
