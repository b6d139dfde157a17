//! The baseline: faults in the style of Jepsen's combined nemesis, as a workload.
//!
//! At each tick of a timer, one of partition, kill and pause is started, or stopped if it is on.
//! So faults overlap, and no step waits for the cluster.

use std::time::Duration;

use rand::Rng;
use rand::seq::IndexedRandom;
use serde_json::{Value, json};
use usurp_workloads::trial_dice;

const SCENARIOS: usize = 1000;
const TICKS: u32 = 8;
/// Clients' histories are judged when a trial ends, so trials are about as short as a hunt's.
const TRIAL: Duration = Duration::from_secs(5);

pub fn workload(interval: Duration, seed: u64) -> String {
    let mut dice = trial_dice(seed, 0);
    let tick = json!({ "hold": format!("0ms-{}ms", 2 * interval.as_millis()) });
    let on_nodes = |verb: &str| {
        let nodes = ["random", "leader", "minority", "majority", "all"];
        nodes.map(|nodes| json!({ verb: nodes })).to_vec()
    };
    let partitions = vec![
        json!({ "cut": "random" }),
        json!({ "cut": "leader" }),
        json!({ "shape": "halves" }),
        json!({ "shape": "ring" }),
    ];
    let kinds = [
        (partitions, json!({ "heal": "all" })),
        (on_nodes("pause"), json!({ "resume": "all" })),
        (on_nodes("kill"), json!({ "restart": "all" })),
    ];
    let scenario = |_| {
        let (mut steps, mut on) = (Vec::<&Value>::new(), [false; 3]);
        for _ in 1..TICKS {
            let kind = dice.random_range(0..kinds.len());
            let (starts, stop) = &kinds[kind];
            on[kind] = !on[kind];
            steps.extend([starts.choose(&mut dice).filter(|_| on[kind]).unwrap_or(stop), &tick]);
        }
        steps.extend(kinds.iter().map(|(_, stop)| stop).chain([&tick]));
        json!({ "name": "timer", "steps": steps })
    };
    let scenarios = Vec::from_iter((0..SCENARIOS).map(scenario));
    let rounds = TRIAL.div_duration_f64(interval * TICKS).ceil() as u64;
    json!({ "rounds": rounds, "scenarios": scenarios }).to_string()
}
