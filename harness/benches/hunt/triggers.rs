//! From an event in the history to the fault that waited for it having taken effect.

use std::fs;

use anyhow::{Result, ensure};
use serde_json::{Value, json};

use crate::{Options, median};

/// What to wait for, and the events that can be it.
const TRIGGERS: [(&str, &str, &str); 4] = [
    ("candidate", "role", "candidate"),
    ("vote", "type", "vote"),
    ("new-leader", "role", "leader"),
    ("step-down", "role", "follower"),
];

pub fn measure(options: &Options) -> Result<()> {
    println!("{:<11} {:<8} {:>7} {:>9}", "await", "then", "samples", "median us");
    for (trigger, key, value) in TRIGGERS {
        for verb in ["isolate", "pause", "kill"] {
            let folder = tempfile::tempdir()?;
            let steps = json!([
                { "cut": "leader", "direction": "in" },
                { "await": trigger, "as": "seen" },
                { verb: "seen" },
            ]);
            let workload = json!({ "scenarios": [{ "name": trigger, "steps": steps }] });
            fs::write(folder.path().join("w.yaml"), workload.to_string())?;
            let status = options
                .command(folder.path())?
                .args(["--workload=w.yaml", "--trials=16", "--rounds=4"])
                .args(options.jobs())
                .status()?;
            ensure!(status.success(), "usurp ended with {status}");
            let mut delays = Vec::new();
            for trial in fs::read_dir(folder.path().join("results/latest/trials"))? {
                let history = fs::read_to_string(trial?.path().join("history.jsonl"))?;
                let events = history.lines().map(serde_json::from_str);
                let events = events.collect::<Result<Vec<Value>, _>>()?;
                let rounds = events.split(|it| it["type"] == "fault").skip(1);
                delays.extend(rounds.filter_map(|round| delay(round, key, value)));
            }
            println!("{trigger:<11} {verb:<8} {:>7} {:>9.0}", delays.len(), median(delays));
        }
    }
    Ok(())
}

/// From the victim's first such event in the round, which can only overstate it.
fn delay(round: &[Value], key: &str, value: &str) -> Option<f64> {
    let is_fault = |it: &&Value| it["text"].as_str().is_some_and(|text| text.ends_with("seen"));
    let fault = round.iter().find(is_fault)?;
    let is_trigger = |it: &&Value| {
        it[key] == value && it["node"] == fault["nodes"][0] && it["for"] != it["node"]
    };
    Some(fault["t"].as_f64()? - round.iter().find(is_trigger)?["t"].as_f64()?)
}
