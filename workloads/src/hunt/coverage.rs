//! Which faults a history holds, and what its elections looked like.

use std::collections::{BTreeMap, BTreeSet};

use serde::{Deserialize, Serialize};
use usurp_checker::event::{ProcessState, Status, Vote};
use usurp_checker::{Event, Name, Term};

/// Each kind of fault, with the words that mark it in the text of a step.
const FAULTS: [(&str, &[&str]); 16] = [
    ("cut", &["cut: ", "isolate: "]),
    ("cut one way", &["direction: in", "direction: out"]),
    ("cut that resets", &["mode: reset"]),
    ("halves", &["shape: halves"]),
    ("bridge", &["shape: bridge"]),
    ("ring", &["shape: ring"]),
    ("chain", &["shape: chain"]),
    ("star", &["shape: star"]),
    ("slow links", &["slow: "]),
    ("reset", &["reset: "]),
    ("pause", &["pause: "]),
    ("kill", &["kill: "]),
    ("on one process of a node", &["part: "]),
    ("on services", &[": services"]),
    (OVERLAP, &[]),
    (MID_ELECTION, &[]),
];
const REPAIRS: [&str; 3] = ["heal: ", "resume: ", "restart: "];
const OVERLAP: &str = "after another in its round";
const MID_ELECTION: &str = "while a candidate stood";

type Holds = fn(&Contest) -> bool;

/// What can be true of a term.
const PATTERNS: [(&str, Holds); 9] = [
    ("won unopposed", |it| it.won && it.candidates.len() <= 1),
    ("won against a rival", |it| it.won && it.candidates.len() > 1),
    ("lost by a lone candidate", |it| !it.won && it.candidates.len() == 1),
    ("split between rivals", |it| !it.won && it.candidates.len() > 1),
    ("won by the last leader", |it| it.re_elected),
    ("won while an old leader claimed", |it| it.overlapped),
    ("a candidate stood after it was won", |it| it.late_candidate),
    ("a vote was cast after it was won", |it| it.late_vote),
    ("a voter was killed before it was won", |it| it.voter_killed),
];

/// Counts, in which a zero is something that was looked for and not met.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Coverage {
    /// Trials, by the size of the cluster.
    pub sizes: BTreeMap<String, u64>,
    /// Steps that took effect. One can be of several kinds.
    pub faults: BTreeMap<String, u64>,
    /// Terms of the ungrouped election. One can show several patterns.
    pub patterns: BTreeMap<String, u64>,
}

#[derive(Default)]
struct Contest {
    candidates: BTreeSet<Name>,
    voters: BTreeSet<Name>,
    won: bool,
    re_elected: bool,
    overlapped: bool,
    late_candidate: bool,
    late_vote: bool,
    voter_killed: bool,
}

#[derive(Default)]
struct Elections {
    terms: BTreeMap<Term, Contest>,
    roles: BTreeMap<Name, Name>,
    last_leader: Option<Name>,
}

impl Coverage {
    pub fn of(history: impl IntoIterator<Item = Event>) -> Self {
        let mut coverage = Self::default();
        let (mut elections, mut harmed) = (Elections::default(), false);
        for event in history {
            match event {
                Event::Start(start) => _ = coverage.sizes.insert(start.nodes.len().to_string(), 1),
                Event::Fault { .. } => harmed = false,
                Event::Step { text, .. } if !REPAIRS.iter().any(|it| text.starts_with(it)) => {
                    let overlaps = std::mem::replace(&mut harmed, true);
                    for (kind, marks) in FAULTS {
                        let applies = match kind {
                            OVERLAP => overlaps,
                            MID_ELECTION => elections.someone_is("candidate"),
                            _ => marks.iter().any(|mark| text.contains(mark)),
                        };
                        *coverage.faults.entry(kind.into()).or_default() += u64::from(applies);
                    }
                }
                Event::Status(status) if status.group.is_none() => elections.status(status),
                Event::Vote(vote) if vote.group.is_none() => elections.vote(vote),
                Event::Process(process) if process.state == ProcessState::Killed => {
                    elections.kill(&process.node);
                }
                _ => {}
            }
        }
        let count = |shows| elections.terms.values().map(shows).filter(|&it| it).count() as u64;
        coverage.patterns = PATTERNS.map(|(name, shows)| (name.into(), count(shows))).into();
        coverage
    }

    pub fn add(&mut self, other: Self) {
        for (sum, counts) in [
            (&mut self.sizes, other.sizes),
            (&mut self.faults, other.faults),
            (&mut self.patterns, other.patterns),
        ] {
            for (name, count) in counts {
                *sum.entry(name).or_default() += count;
            }
        }
    }
}

impl Elections {
    fn someone_is(&self, role: &str) -> bool {
        self.roles.values().any(|theirs| theirs == role)
    }

    fn status(&mut self, status: Status) {
        self.roles.remove(&status.node);
        let overlapped = self.someone_is("leader");
        self.roles.insert(status.node.clone(), status.role.clone());
        let Some(contest) = status.term.map(|term| self.terms.entry(term).or_default()) else {
            return;
        };
        if status.leads() && !contest.won {
            (contest.won, contest.overlapped) = (true, overlapped);
            contest.re_elected = self.last_leader.replace(status.node.clone()) == Some(status.node);
        } else if status.role == "candidate" && contest.candidates.insert(status.node) {
            contest.late_candidate |= contest.won;
        }
    }

    fn vote(&mut self, vote: Vote) {
        let contest = self.terms.entry(vote.term).or_default();
        contest.late_vote |= contest.won;
        contest.voters.insert(vote.node);
    }

    fn kill(&mut self, node: &Name) {
        self.roles.remove(node);
        if let Some(contest) = self.terms.values_mut().next_back() {
            contest.voter_killed |= !contest.won && contest.voters.contains(node);
        }
    }
}
