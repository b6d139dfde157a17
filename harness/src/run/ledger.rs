//! What a run knows while it is going, and when it should start no more trials.

use std::collections::BTreeSet;

use usurp_checker::{Judgement, Verdict};

use crate::results::Ending;
use crate::trial::Punctuality;

/// Nodes' data can be large, and the first few failures tell what the rest would.
const MAX_KEPT_DATA: u64 = 10;
/// A run that goes by the clock would otherwise fill the disk with a failure that comes at once.
const MAX_FAILURES_BY_THE_CLOCK: u64 = 100;
/// The share of late wake-ups from which times are not to be trusted.
const TOO_BUSY: f64 = 0.05;

#[derive(Default)]
pub struct Ledger {
    pub started: u64,
    pub finished: u64,
    pub faults: u64,
    pub failed: u64,
    invalid: u64,
    pub stopped: BTreeSet<u64>,
    any_led: bool,
    any_step: bool,
    punctuality: Punctuality,
    /// No more trials start.
    pub closed: bool,
    pub reasons: Vec<String>,
    pub notices: Vec<String>,
}

impl Ledger {
    /// Returns whether the trial's data is worth keeping.
    pub fn add(
        &mut self,
        judgement: &Judgement,
        punctuality: Punctuality,
        by_the_clock: bool,
    ) -> bool {
        let failed = judgement.verdict() != Verdict::Valid;
        self.finished += 1;
        self.failed += u64::from(failed);
        let invalid = judgement.verdict() == Verdict::Invalid;
        self.invalid += u64::from(invalid);
        self.any_led |= judgement.startup.is_some();
        self.any_step |= judgement.steps > 0;
        self.punctuality.wakes += punctuality.wakes;
        self.punctuality.late += punctuality.late;
        if !self.any_led {
            self.close("no more trials were started, since no cluster had come up");
        } else if by_the_clock && self.failed >= MAX_FAILURES_BY_THE_CLOCK {
            self.close("no more trials were started, since a hundred had failed");
        }
        let alike = if invalid { self.invalid } else { self.failed - self.invalid };
        failed && alike <= MAX_KEPT_DATA
    }

    pub fn close(&mut self, why: &str) {
        if !std::mem::replace(&mut self.closed, true) {
            self.notices.push(why.to_owned());
        }
    }

    /// Ends the run without a verdict of its own.
    pub fn abandon(&mut self, why: String) {
        self.closed = true;
        self.reasons.push(why);
    }

    /// `meant_harm` is whether the workload has a step that is a fault.
    pub fn ending(mut self, meant_harm: bool) -> Ending {
        if meant_harm && !self.any_step && self.failed == 0 && self.reasons.is_empty() {
            let why = "no fault took effect: every step named nobody or changed nothing. \
                       A name given with `as` is empty if its `await` timed out";
            self.reasons.push(why.to_owned());
        }
        let Punctuality { wakes, late } = self.punctuality;
        let host_too_busy = wakes >= 20 && late as f64 > wakes as f64 * TOO_BUSY;
        if host_too_busy {
            self.notices.push(format!(
                "the host was too busy to measure well: usurp woke over 10 ms late {}% of the time; lower --jobs for truer times",
                late * 100 / wakes
            ));
        }
        Ending {
            started_trials: self.started,
            stopped: self.stopped,
            inconclusive_reasons: self.reasons,
            notices: self.notices,
            host_too_busy,
            ..Ending::default()
        }
    }
}
