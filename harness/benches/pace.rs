//! Recoveries measured in a minute through the command line, and whether running many clusters
//! at once bends the times. Needs `etcd` on PATH.

use std::process::{Command, Stdio};
use std::time::Instant;

use anyhow::{Result, ensure};
use serde_json::Value;

/// Recoveries a minute, p50 and p99.
fn measure(arguments: &str) -> Result<[f64; 3]> {
    let results = tempfile::tempdir()?;
    let began = Instant::now();
    let mut usurp = Command::new(env!("CARGO_BIN_EXE_usurp"));
    let usurp = usurp.args(arguments.split(' ')).arg("--json").arg("--results").arg(results.path());
    let output = usurp.stderr(Stdio::null()).output()?;
    let minutes = began.elapsed().as_secs_f64() / 60.0;
    ensure!(output.status.success(), "`usurp {arguments}` ended with {}", output.status);
    let summary: Value = serde_json::from_slice(&output.stdout)?;
    let [count, p50, p99] = ["count", "p50_ms", "p99_ms"]
        .map(|key| summary["recovery"][key].as_f64().unwrap_or(f64::NAN));
    println!(
        "{arguments}: {count} recoveries, {:.0} a minute, p50 {p50} ms, p99 {p99} ms",
        count / minutes
    );
    Ok([count / minutes, p50, p99])
}

fn main() -> Result<()> {
    for run in ["--workload partition --target raft", "--workload pause --target etcd"] {
        let many = measure(&format!("{run} --duration 60s"))?;
        let one = measure(&format!("{run} --duration 60s --jobs 1"))?;
        let change = |at: usize| (many[at] / one[at] - 1.0) * 100.0;
        println!("  against --jobs 1: p50 {:+.1}%, p99 {:+.1}%", change(1), change(2));
    }
    Ok(())
}
