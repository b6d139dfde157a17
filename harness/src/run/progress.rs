//! How a run is going, on standard error: a bar on a terminal, plain lines elsewhere.

use std::io::{self, Write};
use std::sync::LazyLock;
use std::time::Duration;

use indicatif::{MultiProgress, ProgressBar, ProgressStyle};

use super::Prepared;
use super::ledger::Ledger;
use crate::report::one_line;

const STEPS: u64 = 1000;
const FIRST_LINE_AFTER: Duration = Duration::from_secs(5);
const MOST_BETWEEN_LINES: Duration = Duration::from_secs(60);

static SCREEN: LazyLock<MultiProgress> = LazyLock::new(MultiProgress::new);

/// Standard error, without tearing the bar. If nobody is reading it, the run goes on.
pub struct LogWriter;

impl Write for LogWriter {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        let _ = SCREEN.suspend(|| io::stderr().write_all(bytes));
        Ok(bytes.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

pub struct Progress {
    bar: ProgressBar,
    planned_faults: Option<u64>,
    duration: Option<Duration>,
    next_line: Duration,
}

impl Progress {
    pub fn start(run: &Prepared) -> Self {
        let settings = &run.settings;
        let trials = settings.trials.map(|_| settings.planned_trials().size_hint().0 as u64);
        let amount = match (run.duration, trials) {
            (Some(duration), _) => format!("for {}", humantime::format_duration(duration)),
            (_, trials) => format!("{} x {} rounds", trials.unwrap_or(0), settings.rounds),
        };
        let (workload, target) = (&settings.workload, &settings.target);
        say(&format!(
            "{workload} on {target}: {} nodes, {amount}, {} at once, seed {}",
            settings.sizes(),
            settings.jobs,
            settings.seed
        ));
        let style = ProgressStyle::with_template("{bar:30} {elapsed} {msg}")
            .expect("the template is valid");
        Self {
            bar: SCREEN.add(ProgressBar::new(STEPS).with_style(style)),
            planned_faults: trials.map(|trials| trials.saturating_mul(settings.rounds)),
            duration: run.duration,
            next_line: FIRST_LINE_AFTER,
        }
    }

    pub fn show(&mut self, ledger: &Ledger, elapsed: Duration) {
        let by_count =
            self.planned_faults.map_or(0.0, |planned| ledger.faults as f64 / planned as f64);
        let by_time = self.duration.map_or(0.0, |duration| elapsed.div_duration_f64(duration));
        let message = format!(
            "{} faults, {} trials done, {} failed",
            ledger.faults, ledger.finished, ledger.failed
        );
        if !SCREEN.is_hidden() {
            self.bar.set_position((by_count.max(by_time).min(1.0) * STEPS as f64) as u64);
            self.bar.set_message(message);
        } else if elapsed >= self.next_line {
            self.next_line += self.next_line.min(MOST_BETWEEN_LINES);
            say(&format!("{}s: {message}", elapsed.as_secs()));
        }
    }
}

impl Drop for Progress {
    fn drop(&mut self) {
        self.bar.finish_and_clear();
    }
}

pub(super) fn say(line: &str) {
    let _ = LogWriter.write_all((one_line(line) + "\n").as_bytes());
}
