//! Writes histories of a three-node cluster, and runs that hold them.

use std::fs;
use std::path::Path;
use std::time::Duration;

use serde_json::{Value, json};
use usurp::results::{Ending, RunFolder, Settings};
use usurp_checker::Micros;

pub const NODES: [&str; 3] = ["n1", "n2", "n3"];

/// What a hostile or careless node might print.
pub const NASTY: &str =
    "</script></pre><img src=x onerror=\"document.title='owned'\">]]>\x1b[2J\0```";

#[derive(Clone)]
pub struct Story {
    lines: Vec<Value>,
    t: u64,
    term: u64,
    leader: usize,
}

impl Story {
    /// n1 leads term 1, and the default checks are on.
    pub fn new() -> Self {
        Self::with_checks(&[])
    }

    pub fn with_checks(more: &[&str]) -> Self {
        let defaults = ["one-leader-per-term", "bounded-recovery", "stable-leadership", "no-crash"];
        let mut story = Self { lines: Vec::new(), t: 0, term: 1, leader: 0 };
        story.push(json!({
            "type": "start", "format": 1, "nodes": NODES, "recovery_bound_us": 2_000_000,
            "checks": ([&defaults, more].concat()),
        }));
        for node in NODES {
            story.push(json!({"type": "process", "node": node, "state": "running"}));
        }
        story.wait(150_000).announce();
        story
    }

    pub fn push(&mut self, mut event: Value) -> &mut Self {
        event["t"] = self.t.into();
        self.lines.push(event);
        self
    }

    pub fn wait(&mut self, micros: u64) -> &mut Self {
        self.t += micros;
        self
    }

    fn status(&mut self, node: usize, role: &str) -> &mut Self {
        self.push(json!({"type": "status", "node": NODES[node], "term": self.term, "role": role}))
    }

    fn announce(&mut self) -> &mut Self {
        let leader = self.leader;
        self.status(leader, "leader")
            .status((leader + 1) % 3, "follower")
            .status((leader + 2) % 3, "follower")
    }

    /// The leader is paused, and the next node takes over after `micros`.
    pub fn round(&mut self, fault: &str, micros: u64) -> &mut Self {
        let (old, new) = (self.leader, (self.leader + 1) % 3);
        let process = |state| json!({"type": "process", "node": NODES[old], "state": state});
        self.wait(50_000).push(json!({"type": "fault", "name": fault}));
        self.push(process("paused"));
        (self.term, self.leader) = (self.term + 1, new);
        self.wait(micros - micros / 10).status(new, "candidate");
        self.wait(micros / 10).status(new, "leader");
        self.wait(10_000).push(process("running"));
        self.wait(2_000).announce()
    }

    /// A second node claims the current term.
    pub fn split_brain(&mut self) -> &mut Self {
        let rival = (self.leader + 1) % 3;
        self.wait(30_000).status(rival, "leader")
    }

    /// One operation on the key `k` that succeeds after 5 ms.
    pub fn operation(&mut self, client: u64, function: &str, value: i64) -> &mut Self {
        let op = |phase, value: Option<i64>| json!({"type": "op", "client": client, "phase": phase, "f": function, "key": "k", "value": value});
        self.wait(1_000).push(op("invoke", (function == "write").then_some(value)));
        self.wait(5_000).push(op("ok", Some(value)))
    }

    pub fn end(&mut self) -> String {
        self.wait(100_000).push(json!({"type": "end"}));
        self.lines.iter().map(|line| format!("{line}\n")).collect()
    }
}

pub fn settings() -> Settings {
    Settings {
        target: "raft".into(),
        workload: "pause".into(),
        seed: 7,
        nodes: 3,
        recovery_bound: Micros(2_000_000),
        network: "proxy".into(),
        arguments: ["--target", "my raft.yaml"].map(String::from).into(),
        ..Settings::default()
    }
}

/// A closed run whose trials have these histories.
pub fn run(results: &Path, settings: &Settings, histories: &[String]) -> RunFolder {
    let run = unclosed_run(results, settings, histories);
    let ending = Ending {
        elapsed: Duration::from_secs(3),
        started_trials: histories.len() as u64,
        ..Ending::default()
    };
    run.close(&ending).unwrap();
    run
}

pub fn unclosed_run(results: &Path, settings: &Settings, histories: &[String]) -> RunFolder {
    let run = RunFolder::create(results, settings, "name: raft\n", "scenarios: []\n").unwrap();
    for (number, history) in settings.planned_trials().zip(histories) {
        fs::create_dir(run.trial_path(number)).unwrap();
        fs::write(run.trial_path(number).join("history.jsonl"), history).unwrap();
    }
    run
}

pub fn healthy() -> String {
    Story::new().round("pause-leader", 200_000).end()
}

/// n2 and n3 both lead term 2, at 442 ms.
pub fn broken() -> String {
    Story::new().round("pause-leader", 200_000).split_brain().end()
}

pub fn read(run: &RunFolder, name: &str) -> String {
    fs::read_to_string(run.path().join(name)).unwrap()
}

/// A failed run in which every name, message and log line is [`NASTY`].
pub fn nasty_run(results: &Path) -> RunFolder {
    let settings = Settings {
        target: NASTY.into(),
        params: [(NASTY.into(), NASTY.into())].into(),
        arguments: vec![NASTY.into()],
        ..settings()
    };
    let mut story = Story::new();
    story.round(NASTY, 200_000).round("other", 300_000);
    story.push(json!({"type": "status", "node": "n1", "role": NASTY}));
    story.push(json!({"type": "error", "message": format!("n1 said:\n{NASTY}")}));
    story.push(json!({"type": "process", "node": "n2", "state": "crashed", "detail": NASTY}));
    let run = run(results, &settings, &[story.split_brain().end()]);
    let log = [b"    700000 \xff\xfe ", NASTY.as_bytes(), b"\n"].concat();
    fs::write(run.trial_path(1).join("n1.log"), log).unwrap();
    run
}
