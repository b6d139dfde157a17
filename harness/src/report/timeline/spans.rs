//! Stretches of time on lanes, kept only near one moment of a trial.

use std::collections::{BTreeMap, VecDeque};

use usurp_checker::{EndPoint, Micros, Name};

const MOST_SPANS: usize = 3000;

/// In the order in which they are drawn.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Lane {
    /// Behind all the others.
    Shade,
    Round,
    Network,
    Host,
    Recovery(Option<Name>),
    Node(Option<Name>, EndPoint),
}

#[derive(Clone, Debug, PartialEq)]
pub struct Look {
    /// A class of the style sheet.
    pub kind: &'static str,
    pub label: String,
    /// Shown on hover.
    pub detail: String,
}

pub struct Span {
    pub lane: Lane,
    pub from: Micros,
    pub to: Micros,
    pub look: Look,
}

pub struct Spans {
    focus: Micros,
    open: BTreeMap<Lane, (Micros, Look)>,
    closed: VecDeque<Span>,
    closed_after_focus: usize,
    /// Spans before this were dropped.
    horizon: Micros,
}

impl Spans {
    pub fn around(focus: Micros) -> Self {
        Self {
            focus,
            open: BTreeMap::new(),
            closed: VecDeque::new(),
            closed_after_focus: 0,
            horizon: Micros(0),
        }
    }

    /// From `t` on, the lane looks so. A span goes on while its look stays the same.
    pub fn set(&mut self, lane: Lane, t: Micros, look: Option<Look>) {
        if self.open.get(&lane).map(|(_, look)| look) != look.as_ref() {
            self.restart(lane, t, look);
        }
    }

    pub fn restart(&mut self, lane: Lane, t: Micros, look: Option<Look>) {
        let ended = match look {
            Some(look) => self.open.insert(lane.clone(), (t, look)),
            None => self.open.remove(&lane),
        };
        if let Some((from, look)) = ended {
            self.add(lane, from, t, look);
        }
    }

    /// Adds a line to what the lane's current span says on hover.
    pub fn annotate(&mut self, lane: &Lane, line: &str) {
        if let Some((_, look)) = self.open.get_mut(lane) {
            look.detail += &format!("\n{line}");
        }
    }

    pub fn add(&mut self, lane: Lane, from: Micros, to: Micros, look: Look) {
        self.closed.push_back(Span { lane, from, to, look });
        self.closed_after_focus += usize::from(to > self.focus);
        if self.closed.len() > MOST_SPANS {
            self.horizon = self.closed.pop_front().map_or(to, |dropped| dropped.to);
        }
    }

    /// Whether any more would push the focus off centre.
    pub fn is_full(&self) -> bool {
        self.closed.len() == MOST_SPANS && self.closed_after_focus >= MOST_SPANS / 2
    }

    /// The time from which nothing is missing, and the spans.
    pub fn finish(self, to: Micros) -> (Micros, Vec<Span>) {
        let open = self.open.into_iter();
        let open = open.map(|(lane, (from, look))| Span { lane, from, to, look });
        (self.horizon, self.closed.into_iter().chain(open).collect())
    }
}
