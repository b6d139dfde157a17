//! How fast the planted bugs are found and shrunk. See "Finding bugs" in docs/performance.md.
//!
//!     cargo bench -p usurp --bench hunt -- --help

mod bugs;
mod timer;
mod triggers;

use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::sync::Mutex;
use std::time::{Duration, Instant};
use std::{fs, thread};

use anyhow::{Context, Result, ensure};
use clap::Parser;
use nix::sys::signal::{Signal, kill};
use nix::unistd::Pid;
use serde_json::Value;

use self::bugs::{BUGS, Bug};

#[derive(Parser)]
struct Options {
    /// Only these bugs [default: all]
    #[arg(value_parser = BUGS.map(|bug| bug.name))]
    bugs: Vec<String>,
    /// In place of the hunt, play Jepsen-style faults at this mean interval
    #[arg(long, value_parser = humantime::parse_duration)]
    timer: Option<Duration>,
    /// Shrink what each run finds, too
    #[arg(long)]
    shrink: bool,
    /// Only measure how soon a fault follows the event that it waits for
    #[arg(long)]
    triggers: bool,
    /// Seeds count from 1 to this
    #[arg(long, default_value_t = 5, value_parser = clap::value_parser!(u64).range(1..))]
    seeds: u64,
    /// A run is stopped after this long, and a miss counts as this long
    #[arg(long, default_value = "60s", value_parser = humantime::parse_duration)]
    cap: Duration,
    /// Clusters at once in each run [default: usurp's own]
    #[arg(long)]
    jobs: Option<usize>,
    /// Bugs at once. They compete for the CPUs, which matters little to runs that mostly sleep
    #[arg(long, default_value_t = 1, value_parser = clap::value_parser!(u64).range(1..))]
    side_by_side: u64,
    /// The binary to measure
    #[arg(long, default_value = env!("CARGO_BIN_EXE_usurp"))]
    usurp: PathBuf,
    /// Cargo passes this
    #[arg(long, hide = true)]
    bench: bool,
}

fn main() -> Result<()> {
    let options = Options::parse();
    if options.triggers {
        return triggers::measure(&options);
    }
    let chosen =
        |bug: &&Bug| options.bugs.is_empty() || options.bugs.iter().any(|it| it == bug.name);
    let bugs = Vec::from_iter(BUGS.iter().filter(chosen));
    let waiting = Mutex::new(bugs.iter());
    let work = || {
        let bugs = std::iter::from_fn(|| waiting.lock().unwrap().next());
        bugs.map(|bug| Ok((bug.name, options.find_often(bug)?))).collect::<Result<Vec<_>>>()
    };
    let results = thread::scope(|scope| {
        let workers = Vec::from_iter((0..options.side_by_side).map(|_| scope.spawn(work)));
        let results = workers.into_iter().map(|worker| worker.join().unwrap());
        results.collect::<Result<Vec<_>>>()
    })?
    .concat();

    println!("{:<22} {:>8} {:>6}", "bug", "median s", "found");
    let mut logarithms = 0.0;
    for (name, times) in results {
        let (found, runs) = (times.iter().flatten().count(), times.len());
        let seconds =
            |seed| times.get(seed).copied().flatten().unwrap_or(options.cap).as_secs_f64();
        let median = median((0..options.seeds as usize).map(seconds).collect());
        logarithms += median.ln();
        println!("{name:<22} {median:>8.1} {found:>4}/{runs}");
    }
    println!("{:<22} {:>8.1}", "geometric mean", (logarithms / bugs.len() as f64).exp());
    Ok(())
}

impl Options {
    fn command(&self, folder: &Path) -> Result<Command> {
        let mut command = Command::new(self.usurp.canonicalize()?);
        command.current_dir(folder).stdout(Stdio::null()).stderr(Stdio::null());
        Ok(command)
    }

    fn jobs(&self) -> Option<String> {
        self.jobs.map(|jobs| format!("--jobs={jobs}"))
    }

    /// One time for each seed, until so many have missed that the median is the cap.
    fn find_often(&self, bug: &Bug) -> Result<Vec<Option<Duration>>> {
        let mut times = Vec::new();
        for seed in 1..=self.seeds {
            times.push(self.find(bug, seed)?);
            if times.iter().filter(|time| time.is_none()).count() as u64 > self.seeds / 2 {
                break;
            }
        }
        Ok(times)
    }

    /// From starting usurp until it exits, if it broke a check that the bug breaks.
    fn find(&self, bug: &Bug, seed: u64) -> Result<Option<Duration>> {
        let folder = tempfile::tempdir()?;
        let mut workload = "hunt";
        if let Some(interval) = self.timer {
            workload = "timer.yaml";
            fs::write(folder.path().join(workload), timer::workload(interval, seed))?;
        }
        let began = Instant::now();
        let mut usurp = self
            .command(folder.path())?
            .args(["--workload", workload, "--fail-fast", "--duration=1day"])
            .args([format!("--seed={seed}"), format!("--set=bug={}", bug.name)])
            .args(bug.options.split_whitespace())
            .args(self.jobs())
            .spawn()?;
        while usurp.try_wait()?.is_none() {
            thread::sleep(Duration::from_millis(10));
            if began.elapsed() > self.cap {
                kill(Pid::from_raw(usurp.id() as i32), Signal::SIGTERM)?;
                usurp.wait()?;
            }
        }
        let time = began.elapsed().min(self.cap);
        let summary = fs::read(folder.path().join("results/latest/summary.json"));
        let summary: Value = serde_json::from_slice(&summary.context("usurp left no summary")?)?;
        let violations = summary["violations"].as_array().context("no violations")?;
        let found =
            violations.iter().find(|it| bug.breaks.iter().any(|check| it["check"] == *check));
        let what = found.or(violations.first()).and_then(|it| it["check"].as_str());
        eprintln!("{} seed {seed}: {} after {time:.1?}", bug.name, what.unwrap_or("nothing"));
        if let Some(violation) = found.filter(|_| self.shrink) {
            self.shrink(folder.path(), violation["trial"].as_u64().context("no trial")?)?;
        }
        Ok(found.map(|_| time))
    }

    fn shrink(&self, folder: &Path, trial: u64) -> Result<()> {
        let began = Instant::now();
        let output = self
            .command(folder)?
            .args(["shrink", &format!("results/latest/trials/{trial:03}")])
            .args(self.jobs())
            .stdout(Stdio::piped())
            .output()?;
        ensure!(output.status.code() != Some(2), "usurp refused to shrink");
        let text = String::from_utf8_lossy(&output.stdout);
        let outcome = text.lines().find(|line| line.starts_with("Shrunk"));
        eprintln!("    shrinking took {:.0?}: {}", began.elapsed(), outcome.unwrap_or(&text));
        Ok(())
    }
}

fn median(mut values: Vec<f64>) -> f64 {
    values.sort_by(f64::total_cmp);
    (values[(values.len() - 1) / 2] + values[values.len() / 2]) / 2.0
}
