//! Times the `linearizable` check and `porcupine-rs` on the same histories, in one run.
//!
//! `cargo bench -p usurp-checker --bench linearizable`
//!
//! Porcupine gets its operations ready paired, so the time that we take to pair and file them is
//! shown apart. It runs only on the families that it survives in about a gigabyte.

#[path = "../tests/linearizable/generate.rs"]
mod generate;
#[path = "../tests/linearizable/porcupine.rs"]
mod porcupine;

use std::time::Duration;

use generate::{Operation, Shape};
use nix::sys::resource::{UsageWho, getrusage};
use nix::time::{ClockId, clock_gettime};

#[derive(Clone, Copy, Debug)]
enum Flaw {
    None,
    /// A late read finds a value that was never written.
    Phantom,
    /// A late read finds the register unwritten.
    Lost,
    /// A late read finds an older value. Among few values, that often fits some order.
    Stale,
}

struct Family {
    shape: Shape,
    flaw: Flaw,
    histories: u64,
    against_porcupine: bool,
}

fn families() -> Vec<Family> {
    use Flaw::{Lost, None as Valid, Phantom, Stale};
    let every = &[Valid, Phantom, Lost, Stale][..];
    let five = Some(5);
    // Operations, clients, values, unknown, histories, flaws, against Porcupine.
    let rows = [
        // First, so that the peak of memory is theirs.
        (250_000, 5, five, 0.0, 1, &[Valid][..], false),
        (500_000, 5, five, 0.0, 1, &[Valid], false),
        (1_000_000, 5, five, 0.0, 1, every, false),
        (1_000_000, 5, None, 0.02, 1, &[Valid, Stale], false),
        (10_000, 20, five, 0.0, 5, every, false),
        (10_000, 20, None, 0.02, 5, every, false),
        (10_000, 5, five, 0.02, 5, every, false),
        (10_000, 10, five, 0.15, 2, every, false),
        (100, 5, five, 0.15, 100, every, true),
        (100, 5, None, 0.15, 30, every, true),
        (1_000, 5, five, 0.0, 100, every, true),
        (1_000, 10, five, 0.0, 10, every, true),
        (1_000, 5, five, 0.02, 20, &[Valid], true),
        (10_000, 5, five, 0.0, 5, every, true),
        (50_000, 5, five, 0.0, 1, &[Valid], true),
    ];
    let mut families = Vec::new();
    for (operations, clients, values, unknown, histories, flaws, against_porcupine) in rows {
        let shape = Shape { operations, clients, values, unknown, with_cas: true };
        families.extend(flaws.iter().map(|&flaw| Family {
            shape,
            flaw,
            histories,
            against_porcupine,
        }));
    }
    families
}

impl Family {
    fn history(&self, seed: u64) -> Vec<Operation> {
        let mut history = generate::history(self.shape, &mut generate::rng(seed));
        let late = history.len() * 3 / 4;
        match self.flaw {
            Flaw::None => {}
            Flaw::Phantom => generate::misread(&mut history, late, Some(-1)),
            Flaw::Lost => generate::misread(&mut history, late, None),
            Flaw::Stale => generate::read_stale(&mut history, late, 4 * self.shape.clients),
        }
        history
    }

    fn measure(&self) {
        let [mut filing, mut ours, mut theirs] = [Duration::ZERO; 3];
        let (mut invalid, mut undecided) = (0, 0);
        for seed in 0..self.histories {
            let history = self.history(seed);
            let by_line = generate::by_line(&history);
            let check = timed(&mut filing, || generate::feed(&history, &by_line));
            let conclusion = timed(&mut ours, || check.finish());
            invalid += conclusion.violations.len();
            undecided += usize::from(conclusion.inconclusive_reason.is_some());
            if self.against_porcupine {
                let operations = porcupine::operations(&history);
                let valid = timed(&mut theirs, || porcupine_rs::check_operations(&operations));
                assert_eq!(valid, conclusion.violations.is_empty(), "seed {seed}");
            }
        }
        let each = |total: Duration| total.as_secs_f64() * 1e3 / self.histories as f64;
        let last = if self.against_porcupine {
            let ratio = theirs.div_duration_f64(ours);
            let in_all = theirs.div_duration_f64(ours + filing);
            format!("porcupine {:8.3} ms {ratio:7.1}x, with filing {in_all:6.1}x", each(theirs))
        } else {
            let peak = getrusage(UsageWho::RUSAGE_SELF).expect("own usage");
            format!("peak {} MB, with the history", peak.max_rss() / 1024)
        };
        let values = self.shape.values.map_or("unique".into(), |n| n.to_string());
        println!(
            "{:>10} {:>7} {values:>6} {:>6.0}% {:>7} {:>7} {undecided:>9} {:>8.3} ms {:>8.3} ms  {last}",
            self.shape.operations,
            self.shape.clients,
            self.shape.unknown * 100.0,
            format!("{:?}", self.flaw),
            format!("{invalid}/{}", self.histories),
            each(filing),
            each(ours),
        );
    }
}

/// Processor time, which other work on the machine disturbs least.
fn timed<T>(total: &mut Duration, work: impl FnOnce() -> T) -> T {
    let now = || clock_gettime(ClockId::CLOCK_PROCESS_CPUTIME_ID).expect("own clock");
    let start = now();
    let result = work();
    *total += Duration::from(now() - start);
    result
}

fn main() {
    println!("operations clients values unknown    flaw invalid undecided      filing      search");
    families().iter().for_each(Family::measure);
}
