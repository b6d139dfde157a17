//! The interpreter against a cluster that exists only as a history.

use rand::RngCore;
use usurp_checker::event::{Process, ProcessState, Status};
use usurp_checker::{Checker, Event, Micros, Name, Record, Start, Term};
use usurp_workloads::{BUILTIN, Change, Next, Player, Rounds, Signal, Workload, trial_dice};

const BOUND: Micros = Micros(1_000_000);

struct Stage {
    checker: Checker,
    player: Player,
    now: Micros,
}

fn name(index: usize) -> Name {
    format!("n{}", index + 1).into()
}

impl Stage {
    /// Three nodes led by n1, at the first step of a round.
    fn playing(steps: &str) -> Self {
        let start = Start {
            nodes: (0..3).map(name).collect(),
            recovery_bound_us: BOUND,
            ..Start::default()
        };
        let mut stage = Self {
            checker: Checker::new(&start).unwrap(),
            player: Player::new(3, Vec::new(), None),
            now: Micros(0),
        };
        for node in 0..3 {
            stage.process(node, ProcessState::Running);
            stage.status(node, 1, if node == 0 { "leader" } else { "follower" });
        }
        stage.player.begin(
            serde_yaml::from_str(&format!("{{name: x, steps: [{steps}]}}")).unwrap(),
            trial_dice(1, 1),
        );
        assert_eq!(stage.after_waiting(), Next::Announce("x".into()));
        stage
    }

    fn record(&mut self, event: Event) {
        self.now.0 += 1;
        let record = Record { t: self.now, event };
        self.checker.push(self.now.0, &record).unwrap();
        self.checker.settle();
        self.player.observe(&record.event, self.checker.cluster());
    }

    fn process(&mut self, node: usize, state: ProcessState) {
        self.record(Event::Process(Process { node: name(node), state, part: None, detail: None }));
    }

    fn status(&mut self, node: usize, term: u64, role: &str) {
        let term = Some(Term(term));
        self.record(Event::Status(Status {
            since: None,
            node: name(node),
            term,
            role: role.into(),
            leader: None,
            group: None,
        }));
    }

    fn next(&mut self) -> Next {
        self.player.next(self.checker.cluster(), self.now)
    }

    fn after_waiting(&mut self) -> Next {
        loop {
            match self.next() {
                Next::Wait(until) => self.now = until,
                Next::Recovered => {}
                other => return other,
            }
        }
    }

    #[track_caller]
    fn signals(&mut self, expected: Signal) -> Vec<usize> {
        let Next::Act(action) = self.after_waiting() else { panic!("no action came") };
        assert_eq!(action.change, Change::Signal { signal: expected, part: None });
        action.nodes.iter().map(|node| node.0).collect()
    }
}

#[test]
fn a_bound_name_outlasts_the_role() {
    let mut stage =
        Stage::playing("{pause: leader, as: old}, await: recovery, resume: old, kill: leader");
    assert_eq!(stage.signals(Signal::Pause), [0]);
    stage.process(0, ProcessState::Paused);
    assert!(matches!(stage.next(), Next::Wait(_)));
    stage.status(2, 2, "leader");
    assert_eq!(stage.signals(Signal::Resume), [0]);
    assert_eq!(stage.signals(Signal::Kill), [2]);
}

#[test]
fn no_repair_comes_before_the_bound_is_broken_even_if_the_scenario_does_not_wait() {
    let mut stage = Stage::playing("pause: leader");
    stage.signals(Signal::Pause);
    stage.process(0, ProcessState::Paused);
    let paused = stage.now;
    stage.signals(Signal::Resume);
    assert!(stage.now - paused > BOUND);
}

#[test]
fn recovery_that_is_not_due_is_not_awaited_but_a_leader_is() {
    for (wait, waits) in [("recovery", false), ("leader", true)] {
        let mut stage = Stage::playing(&format!("kill: majority, await: {wait}"));
        stage
            .signals(Signal::Kill)
            .into_iter()
            .for_each(|node| stage.process(node, ProcessState::Killed));
        assert_eq!(matches!(stage.next(), Next::Wait(_)), waits);
    }
}

#[test]
fn endless_stalls_end_in_an_error_and_not_in_a_repair() {
    let mut stage = Stage::playing("pause: leader, await: recovery");
    stage.signals(Signal::Pause);
    stage.process(0, ProcessState::Paused);
    while let Next::Wait(_) = stage.next() {
        let since = stage.now;
        stage.now = since + BOUND.times(0.5);
        stage.record(Event::Stall { since });
        if let Next::GiveUp(why) = stage.next() {
            return assert!(why.contains("stalls"));
        }
    }
    panic!("it went on without a decision");
}

#[test]
fn a_seed_gives_the_same_dice_in_every_release() {
    assert_eq!(
        [1, 2].map(|trial| trial_dice(7, trial).next_u64()),
        [18301176669829311175, 5536391431806027785]
    );
}

#[test]
fn built_in_scenarios_survive_being_written_to_a_schedule() {
    for file in BUILTIN.files() {
        let workload: Workload = serde_yaml::from_slice(file.contents()).unwrap();
        assert_eq!(
            serde_yaml::from_str::<Workload>(&serde_yaml::to_string(&workload).unwrap()).unwrap(),
            workload
        );
    }
}

#[test]
fn scenarios_are_drawn_by_weight() {
    let text = "scenarios: [{name: rare, steps: []}, {name: common, weight: 9, steps: []}]";
    let workload: Workload = serde_yaml::from_str(text).unwrap();
    let rare = Rounds::new(&workload, Default::default(), trial_dice(1, 1))
        .take(1000)
        .filter(|(round, _)| round.name == "rare")
        .count();
    assert!((70..130).contains(&rare), "{rare}");
}

#[test]
fn a_trigger_names_the_node_that_it_saw_even_if_that_came_first() {
    let mut stage = Stage::playing(
        "{await: new-leader, as: a}, {await: candidate, of: n3, as: b}, kill: [a, b]",
    );
    stage.status(1, 2, "candidate");
    stage.status(2, 2, "candidate");
    assert!(matches!(stage.next(), Next::Wait(_)));
    stage.status(1, 2, "leader");
    let seen = stage.now;
    assert_eq!(stage.signals(Signal::Kill), [1, 2]);
    assert_eq!(stage.now, seen);
}

#[test]
fn a_leader_that_was_killed_has_not_stepped_down() {
    let mut stage = Stage::playing("{await: step-down, as: it}, pause: [it, n3]");
    stage.process(0, ProcessState::Killed);
    stage.process(0, ProcessState::Running);
    stage.status(0, 1, "follower");
    assert_eq!(stage.signals(Signal::Pause), [2]);
}

#[test]
fn each_new_leader_puts_off_a_calm() {
    let mut stage = Stage::playing("await: calm, pause: leader");
    for term in 2..8 {
        let Next::Wait(until) = stage.next() else { panic!("it was calm before term {term}") };
        stage.now = until - Micros(10);
        stage.status(term as usize % 3, term, "leader");
    }
    let crowned = stage.now;
    assert_eq!(stage.signals(Signal::Pause), [1]);
    assert_eq!(stage.now - crowned, BOUND.times(0.1).times(3.0));
}
