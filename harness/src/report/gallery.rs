//! Chooses the trials that a report draws, within a budget of bytes.

use std::cmp::Reverse;

use anyhow::Result;
use serde::Serialize;
use usurp_checker::{Check, Judgement, Micros, Recovery, Verdict};

use super::excerpt::{Entry, excerpt};
use super::judge::judge_trial;
use super::page;
use super::text::message;
use super::timeline::Timeline;
use crate::results::{Finding, RunFolder, Trial};

const SLOWEST: usize = 5;
const INCONCLUSIVE: usize = 3;
const BUDGET: usize = 3_000_000;

/// The trials that are worth a look although they have no violation.
#[derive(Default)]
pub struct Shortlist {
    inconclusive: Vec<u64>,
    slowest: Vec<(Reverse<Micros>, u64)>,
}

impl Shortlist {
    pub fn consider(&mut self, trial: &Trial) {
        let doubtful = trial.judgement.verdict() == Verdict::Inconclusive;
        if doubtful && self.inconclusive.len() < INCONCLUSIVE {
            self.inconclusive.push(trial.number);
        }
        let longest = slowest(&trial.judgement).map(|recovery| recovery.length);
        self.slowest.push((Reverse(longest.unwrap_or_default()), trial.number));
        self.slowest.sort_unstable();
        self.slowest.truncate(SLOWEST);
    }
}

fn slowest(judgement: &Judgement) -> Option<&Recovery> {
    judgement.recoveries.iter().max_by_key(|r| r.length)
}

#[derive(Serialize)]
pub struct Drawing {
    trial: u64,
    why: String,
    violations: Vec<Moment>,
    #[serde(flatten)]
    timeline: Timeline,
}

#[derive(Serialize)]
struct Moment {
    t: Micros,
    check: Check,
    message: String,
    lines: Vec<u64>,
    excerpt: Vec<Entry>,
}

pub struct Gallery<'a> {
    run: &'a RunFolder,
    pub drawings: Vec<Drawing>,
    spent: usize,
}

impl<'a> Gallery<'a> {
    /// The trials in `asked_for` come first, and whatever their size.
    pub fn new(run: &'a RunFolder, asked_for: &[u64]) -> Result<Self> {
        let mut gallery = Self { run, drawings: Vec::new(), spent: 0 };
        for &trial in asked_for {
            gallery.spent = 0;
            gallery.draw(trial, None)?;
        }
        Ok(gallery)
    }

    /// Returns the fragment that links to the violation, if there is room to draw it.
    pub fn add_finding(&mut self, finding: &Finding) -> Result<Option<String>> {
        let violation = &finding.violation;
        let Some(index) = self.draw(finding.trial, Some(violation.t))? else {
            return Ok(None);
        };
        let folder = self.run.trial_path(finding.trial);
        let moment = Moment {
            t: violation.t,
            check: violation.check,
            message: message(&violation.message),
            lines: violation.lines.clone(),
            excerpt: excerpt(&folder, violation.t, &violation.lines)?,
        };
        Ok(self.afford(&moment)?.then(|| {
            let moments = &mut self.drawings[index].violations;
            moments.push(moment);
            format!("moment-{index}-{}", moments.len() - 1)
        }))
    }

    pub fn add_shortlist(&mut self, shortlist: &Shortlist) -> Result<()> {
        let slowest = shortlist.slowest.iter().map(|(_, trial)| trial);
        for &trial in shortlist.inconclusive.iter().chain(slowest) {
            self.draw(trial, None)?;
        }
        Ok(())
    }

    /// The place among the drawings of one that shows `trial`, and the moment `at` in it.
    fn draw(&mut self, trial: u64, at: Option<Micros>) -> Result<Option<usize>> {
        let shows = |d: &Drawing| d.trial == trial && at.is_none_or(|at| d.timeline.covers(at));
        if let Some(index) = self.drawings.iter().position(shows) {
            return Ok(Some(index));
        }
        let judgement = judge_trial(self.run, trial).judgement;
        let (why, focus) = match (judgement.violations.first(), slowest(&judgement)) {
            (Some(violation), _) => ("invalid".into(), violation.t),
            _ if judgement.verdict() != Verdict::Valid => ("inconclusive".into(), judgement.length),
            (None, Some(recovery)) => (format!("slowest {}", recovery.length), recovery.opened),
            (None, None) => ("valid".into(), Micros(0)),
        };
        let folder = self.run.trial_path(trial);
        let Some(timeline) = Timeline::read(&folder, &judgement, at.unwrap_or(focus)) else {
            return Ok(None);
        };
        Ok(self.afford(&timeline)?.then(|| {
            self.drawings.push(Drawing { trial, why, violations: Vec::new(), timeline });
            self.drawings.len() - 1
        }))
    }

    fn afford(&mut self, item: &impl Serialize) -> Result<bool> {
        let total = self.spent + page::embed(item)?.len();
        if total <= BUDGET {
            self.spent = total;
        }
        Ok(total <= BUDGET)
    }
}
