//! How `usurp report`, a merge and `usurp compare` grow with the number of recoveries.

#[path = "../tests/reports/story.rs"]
#[expect(dead_code, reason = "only healthy runs are needed here")]
mod story;

use std::path::Path;
use std::process::Command;
use std::time::Instant;

use anyhow::{Result, ensure};
use rand::Rng;
use story::{Story, run, settings};
use usurp::results::{Settings, Shard};
use usurp_workloads::trial_dice;

const ROUNDS: u64 = 20;

fn history(trial: u64) -> String {
    let (mut story, mut dice) = (Story::new(), trial_dice(1, trial));
    for round in 0..ROUNDS {
        story.round(&format!("fault-{}", round % 4), dice.random_range(100_000..400_000));
    }
    story.end()
}

fn seconds(folder: &Path, command: &str, runs: &[&Path]) -> Result<f64> {
    let (mut usurp, began) = (Command::new(env!("CARGO_BIN_EXE_usurp")), Instant::now());
    let status = usurp.arg(command).args(runs).current_dir(folder).output()?.status;
    ensure!(status.success(), "`usurp {command}` ended with {status}");
    Ok(began.elapsed().as_secs_f64())
}

fn main() -> Result<()> {
    for recoveries in [10_000, 100_000] {
        let folder = tempfile::tempdir()?;
        let (here, merged) = (folder.path(), folder.path().join("results/latest"));
        let [first, second] = [1, 2].map(|index| {
            let (shard, trials) = (Some(Shard { index, count: 2 }), Some(recoveries / ROUNDS));
            let settings = Settings { shard, trials, ..settings() };
            run(here, &settings, &Vec::from_iter(settings.planned_trials().map(history)))
        });
        println!(
            "{recoveries} recoveries: merge {:.3} s, report {:.3} s, compare {:.3} s, report.html {} kB",
            seconds(here, "report", &[first.path(), second.path()])?,
            seconds(here, "report", &[&merged])?,
            seconds(here, "compare", &[&merged, &merged])?,
            merged.join("report.html").metadata()?.len() / 1000,
        );
    }
    Ok(())
}
