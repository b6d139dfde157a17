//! The step interpreter.

use std::collections::{BTreeMap, VecDeque};

use rand::Rng;
use rand::seq::{IndexedRandom, SliceRandom};
use usurp_checker::{Cluster, EndPoint, EndPoints, Event, Micros};

use crate::select::Scope;
use crate::sighting::{Sightings, VOTED_FOR};
use crate::wait::{CALM_PATIENCE, PATIENCE, Pace, Progress, Wait};
use crate::{
    Awaited, ClockChange, Dice, KillSignal, Link, LinkTable, Scenario, Selector, Span, Step, Verb,
};

/// What the trial should do now.
#[derive(Debug, PartialEq)]
pub enum Next {
    /// Record that the round of this name begins.
    Announce(String),
    Act(Action),
    /// Ask again when something is recorded, or at this time.
    Wait(Micros),
    /// A wait for recovery has ended with a leader. Ask again at once, or when clients have been served.
    Recovered,
    /// Record this error and stop.
    GiveUp(String),
    RoundOver,
}

#[derive(Debug, PartialEq)]
pub struct Action {
    /// The step, in words.
    pub text: String,
    pub nodes: EndPoints,
    pub change: Change,
}

#[derive(Debug, PartialEq)]
pub enum Change {
    /// Switch to this table, all at once.
    Links(LinkTable),
    /// Reset the connections that use these directed links.
    Reset(Vec<(EndPoint, EndPoint)>),
    Clock(ClockChange),
    /// It applies to those of the action's nodes that it can change.
    Signal {
        signal: Signal,
        part: Option<String>,
    },
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Signal {
    Pause,
    Resume,
    Kill,
    Terminate,
    Start,
}

enum Task {
    /// Lets the last round's stragglers rejoin, so that one failover does not colour the next.
    Settle,
    /// Puts the fault at a random phase of the heartbeat.
    Phase,
    Announce(String),
    Step(Box<Step>),
}

impl From<Step> for Task {
    fn from(step: Step) -> Self {
        Self::Step(Box::new(step))
    }
}

/// Plays rounds on one cluster.
///
/// Call [`begin`](Self::begin), then [`next`](Self::next) until the round is over, and pass every
/// recorded event to [`observe`](Self::observe) in between. A round always ends repaired.
pub struct Player {
    parts: Vec<String>,
    heartbeat: Option<Micros>,
    links: LinkTable,
    clocks_off: EndPoints,
    pace: Pace,
    /// Whether the last wait ended with a leader. If not, the nodes' timers are already running,
    /// and the next recovery says nothing about how long an election takes.
    was_led: bool,
    sightings: Sightings,
    dice: Dice,
    tasks: VecDeque<Task>,
    bindings: BTreeMap<String, EndPoints>,
    waiting: Option<Waiting>,
    impatient: bool,
}

struct Waiting {
    wait: Wait,
    bind: Option<String>,
    /// When it began, if it is timing an election.
    unled_since: Option<Micros>,
}

impl Player {
    pub fn new(end_points: usize, parts: Vec<String>, heartbeat: Option<Micros>) -> Self {
        Self {
            parts,
            heartbeat,
            links: LinkTable::healthy(end_points),
            clocks_off: EndPoints::NONE,
            pace: Pace::default(),
            was_led: false,
            sightings: Sightings::default(),
            dice: crate::trial_dice(0, 0),
            tasks: VecDeque::new(),
            bindings: BTreeMap::new(),
            waiting: None,
            impatient: false,
        }
    }

    pub fn begin(&mut self, round: Scenario, dice: Dice) {
        let recovery = || Verb::Await(Awaited::Recovery);
        let all = || Selector::from("all");
        // The wait comes first, so that the repair cannot hide a stuck cluster.
        let ending = [
            recovery(),
            Verb::Heal(all()),
            Verb::Sync(all()),
            Verb::Resume(all()),
            Verb::Restart(all()),
            recovery(),
        ];
        let steps = round.steps.into_iter().chain(ending.map(Step::from));
        self.tasks =
            [Task::Settle, Step::from(recovery()).into(), Task::Phase, Task::Announce(round.name)]
                .into();
        self.tasks.extend(steps.map(Task::from));
        self.bindings.clear();
        self.dice = dice;
    }

    /// Queues the trial's last wait: a cluster that fails just after its last repair must not pass.
    pub fn finish(&mut self) {
        self.tasks = [Task::Settle, Step::from(Verb::Await(Awaited::Recovery)).into()].into();
    }

    /// Once a trial has failed, waiting out the bound would only add the violation's consequences.
    pub fn lose_patience(&mut self) {
        self.impatient = true;
    }

    pub fn observe(&mut self, event: &Event, cluster: &Cluster) {
        self.sightings.observe(event, cluster);
    }

    pub fn next(&mut self, cluster: &Cluster, now: Micros) -> Next {
        loop {
            if let Some(next) = self.keep_waiting(cluster, now) {
                return next;
            }
            let election = self.pace.election(cluster.bound());
            let next = match self.tasks.pop_front() {
                None => return Next::RoundOver,
                Some(Task::Announce(name)) => Some(Next::Announce(name)),
                Some(Task::Step(step)) => self.play(&step, cluster, now).map(Next::Act),
                Some(Task::Settle) => {
                    let mut step = Step::from(Verb::Await(Awaited::Agreement));
                    step.options.within = Some(Span::Elections(3.0, 3.0));
                    self.tasks.push_front(step.into());
                    None
                }
                Some(Task::Phase) => {
                    let length = self.heartbeat.unwrap_or(election).times(self.dice.random());
                    self.hold(now, length);
                    None
                }
            };
            if let Some(next) = next {
                self.sightings.forget();
                return next;
            }
        }
    }

    fn keep_waiting(&mut self, cluster: &Cluster, now: Micros) -> Option<Next> {
        let mut waiting = self.waiting.take()?;
        let election = self.pace.election(cluster.bound());
        if self.impatient {
            waiting.wait.give_up_by(now + election.times(3.0));
        }
        match waiting.wait.progress(cluster, &mut self.sightings, election, now) {
            Progress::Until(time) => {
                self.waiting = Some(waiting);
                Some(Next::Wait(time))
            }
            Progress::Undecided => Some(Next::GiveUp(format!(
                "gave up waiting for recovery after {}: stalls of the host or restarts of nodes never left the \
                 cluster {} in peace",
                cluster.bound().times(PATIENCE),
                cluster.bound()
            ))),
            Progress::Over { node, voted_for } => {
                if let Some(since) = waiting.unled_since.filter(|_| cluster.is_led()) {
                    self.pace.record(now - since);
                }
                self.was_led = cluster.is_led();
                self.bindings.extend(waiting.bind.map(|name| (name, node.into_iter().collect())));
                match waiting.wait.what {
                    Some(Awaited::Vote) => drop(
                        self.bindings.insert(VOTED_FOR.to_owned(), voted_for.into_iter().collect()),
                    ),
                    Some(Awaited::Recovery) if cluster.is_led() => return Some(Next::Recovered),
                    None => self.sightings.forget(),
                    Some(_) => {}
                }
                None
            }
        }
    }

    fn hold(&mut self, now: Micros, length: Micros) {
        let wait = Wait {
            what: None,
            of: EndPoints::NONE,
            group: None,
            began: now,
            deadline: now + length,
        };
        self.waiting = Some(Waiting { wait, bind: None, unled_since: None });
    }

    fn scope<'a>(&'a mut self, cluster: &'a Cluster) -> Scope<'a> {
        Scope { cluster, bindings: &self.bindings, dice: &mut self.dice }
    }

    fn play(&mut self, step: &Step, cluster: &Cluster, now: Micros) -> Option<Action> {
        let nodes = self.subject(step, cluster);
        let change = match &step.verb {
            Verb::Pick(_) => None,
            Verb::Hold(span) => {
                let length = span.draw(self.pace.election(cluster.bound()), &mut self.dice);
                self.hold(now, length);
                None
            }
            Verb::Await(what) => {
                self.wait_for(*what, step, cluster, now);
                None
            }
            Verb::Pause(_) => Some(self.signal(Signal::Pause, step)),
            Verb::Resume(_) => Some(self.signal(Signal::Resume, step)),
            Verb::Restart(_) => Some(self.signal(Signal::Start, step)),
            Verb::Kill(_) if step.options.signal == Some(KillSignal::Term) => {
                Some(self.signal(Signal::Terminate, step))
            }
            Verb::Kill(_) => Some(self.signal(Signal::Kill, step)),
            Verb::Skew(_) | Verb::Jump(_) | Verb::Sync(_) => {
                self.retime(step, nodes).map(Change::Clock)
            }
            Verb::Reset(_) => Some(Change::Reset(self.links_of(step, nodes, cluster))),
            Verb::Isolate(_) | Verb::Cut(_) | Verb::Shape(_) | Verb::Slow(_) | Verb::Heal(_) => {
                self.rewire(step, nodes, cluster)
            }
        };
        self.bindings.extend(step.options.bind.clone().map(|name| (name, nodes)));
        change.map(|change| Action { text: step.to_string(), nodes, change })
    }

    fn subject(&mut self, step: &Step, cluster: &Cluster) -> EndPoints {
        match &step.verb {
            // A fault on `all` spares the services, but a repair of `all` must not miss them.
            Verb::Heal(all) | Verb::Resume(all) | Verb::Restart(all) if *all == "all".into() => {
                cluster.nodes() | cluster.services()
            }
            verb => {
                verb.subject().map_or(cluster.nodes(), |nodes| self.scope(cluster).resolve(nodes))
            }
        }
    }

    fn wait_for(&mut self, what: Awaited, step: &Step, cluster: &Cluster, now: Micros) {
        let patience = match (what, step.options.within) {
            (Awaited::Recovery, _) => cluster.bound().times(PATIENCE),
            (_, Some(span)) => span.draw(self.pace.election(cluster.bound()), &mut self.dice),
            (Awaited::Calm, None) => self.pace.election(cluster.bound()).times(CALM_PATIENCE),
            (_, None) => cluster.bound(),
        };
        let of = self.scope(cluster).resolve_or(&step.options.of, cluster.nodes());
        self.waiting = Some(Waiting {
            wait: Wait {
                what: Some(what),
                of,
                group: step.options.group.clone(),
                began: now,
                deadline: now + patience,
            },
            bind: step.options.bind.clone(),
            unled_since: cluster
                .overdue_at()
                .filter(|_| what == Awaited::Recovery && self.was_led)
                .map(|at| at - cluster.bound()),
        });
    }

    fn signal(&mut self, signal: Signal, step: &Step) -> Change {
        let part = match step.options.part.as_deref() {
            Some("any") if matches!(signal, Signal::Resume | Signal::Start) => None,
            Some("any") => self.parts.choose(&mut self.dice).cloned(),
            _ => step.options.part.clone(),
        };
        Change::Signal { signal, part }
    }

    fn retime(&mut self, step: &Step, nodes: EndPoints) -> Option<ClockChange> {
        let skew = step.options.rate.map(ClockChange::Skew);
        let jump = step.options.by.map(|by| ClockChange::Jump(by.draw_seconds(&mut self.dice)));
        let before = self.clocks_off;
        self.clocks_off = if step.verb.harms_clocks() { before | nodes } else { before - nodes };
        skew.or(jump).or((self.clocks_off != before).then_some(ClockChange::Sync))
    }

    fn rewire(&mut self, step: &Step, nodes: EndPoints, cluster: &Cluster) -> Option<Change> {
        let before = self.links.clone();
        for pair in self.links_of(step, nodes, cluster) {
            let link = &mut self.links[pair];
            match step.verb {
                Verb::Heal(_) => *link = Link::default(),
                Verb::Slow(_) => {
                    link.impairment = step.impairment(self.pace.election(cluster.bound()))
                }
                _ => link.cut = Some(step.options.mode.unwrap_or_default()),
            }
        }
        (self.links != before).then(|| Change::Links(self.links.clone()))
    }

    fn links_of(
        &mut self,
        step: &Step,
        nodes: EndPoints,
        cluster: &Cluster,
    ) -> Vec<(EndPoint, EndPoint)> {
        let everyone = cluster.nodes() | cluster.services();
        let peers = match step.verb {
            Verb::Shape(shape) => return shape.cuts(&self.row(step, cluster)),
            Verb::Cut(_) => everyone - nodes,
            _ => everyone,
        };
        let peers = self.scope(cluster).resolve_or(&step.options.peers, peers);
        step.options.direction.unwrap_or_default().links(nodes, peers)
    }

    /// The nodes in the order in which they fill a shape: `around` first, the rest at random.
    fn row(&mut self, step: &Step, cluster: &Cluster) -> Vec<EndPoint> {
        let first = match &step.options.around {
            Some(Selector::Union(list)) => list.as_slice(),
            other => other.as_slice(),
        };
        let (mut row, mut left) = (Vec::new(), cluster.nodes());
        for selector in first.iter().chain([&"all".into()]) {
            let chosen = self.scope(cluster).resolve(selector) & left;
            let start = row.len();
            row.extend(chosen.iter());
            row[start..].shuffle(&mut self.dice);
            left = left - chosen;
        }
        row
    }
}
