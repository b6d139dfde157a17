//! Tells each reason once, however many trials give it.

use indexmap::IndexMap;

const DISTINCT_REASONS: usize = 50;
const TRIALS_NAMED: usize = 8;

#[derive(Default)]
pub struct Reasons(IndexMap<String, Trials>);

#[derive(Default)]
struct Trials {
    first: Vec<String>,
    last: Option<u64>,
    more: usize,
}

impl Reasons {
    pub fn add(&mut self, trial: u64, reasons: &[String]) {
        for reason in reasons {
            let reason = match self.0.len() < DISTINCT_REASONS || self.0.contains_key(reason) {
                true => reason,
                false => "other reasons, each given in the trial's failure.txt",
            };
            let trials = self.0.entry(reason.into()).or_default();
            match trials.last.replace(trial) {
                Some(last) if last == trial => {}
                _ if trials.first.len() < TRIALS_NAMED => trials.first.push(trial.to_string()),
                _ => trials.more += 1,
            }
        }
    }

    pub fn told(&self) -> impl Iterator<Item = String> {
        self.0.iter().map(|(reason, trials)| {
            let numbers = trials.first.join(", ");
            match (trials.first.len(), trials.more) {
                (1, _) => format!("trial {numbers}: {reason}"),
                (_, 0) => format!("trials {numbers}: {reason}"),
                (_, more) => format!("trials {numbers} and {more} more: {reason}"),
            }
        })
    }
}
