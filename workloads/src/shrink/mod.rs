//! Cutting a failing schedule down, when a failure comes only some of the time.

mod reductions;

use std::num::NonZeroU64;

use self::reductions::{reductions, steps};
use crate::{Stage, Workload};

/// How many failures it takes to believe that a schedule fails.
const PROOF: u64 = 3;
/// A smaller schedule must fail half as often as the best so far, within these limits. Without
/// that, shrinking would end on one that is tiny and almost never fails.
const LEAST_RATE: f64 = 0.05;
const AMPLE_RATE: f64 = 0.25;
/// How often the result is played, at the least, to say how often it fails.
const MEASURE: u64 = 20;
/// How many of a large schedule's reductions to try from each group.
const GROUP: usize = 64;
/// The chance that a shrunk workload passes by luck, unless it takes too many repeats.
const MISS: f64 = 0.001;
const MOST_REPEATS: f64 = 20.0;

/// A schedule, and how it has fared.
#[derive(Clone, Debug)]
pub struct Candidate {
    pub schedule: Workload,
    started: u64,
    pub played: u64,
    pub failed: u64,
}

/// Names the candidate that a play is of.
#[derive(Clone, Copy, Debug)]
pub struct Ticket(usize);

/// Says what to play. Any number of plays may be under way, and may end in any order.
pub struct Shrinker {
    /// The clusters that can be had, one for each size.
    stages: Vec<Stage>,
    /// The first is the schedule that was given.
    candidates: Vec<Candidate>,
    /// Those that were in turn the smallest to fail.
    accepted: Vec<usize>,
    /// What is worth playing now. A group is begun once the one before it has had its plays.
    groups: Vec<Vec<usize>>,
}

impl Shrinker {
    /// The failure is expected in the last round of `schedule`.
    pub fn new(schedule: Workload, stages: Vec<Stage>) -> Self {
        let mut shrinker =
            Self { stages, candidates: Vec::new(), accepted: Vec::new(), groups: Vec::new() };
        let given = shrinker.enrol(schedule);
        shrinker.plan_from(given);
        shrinker
    }

    /// None if there is nothing to start. With no play under way either, shrinking is over.
    pub fn next_play(&mut self) -> Option<(Ticket, &Workload)> {
        let wanted = |at: &usize| self.candidates[*at].started < self.allowance(*at);
        let urgency = |at: &usize| {
            let candidate = &self.candidates[*at];
            (candidate.failed == 0, candidate.started, candidate.size())
        };
        let mut groups = self.groups.iter();
        let at =
            groups.find_map(|group| group.iter().copied().filter(wanted).min_by_key(urgency))?;
        self.candidates[at].started += 1;
        Some((Ticket(at), &self.candidates[at].schedule))
    }

    /// Returns the candidate if this makes it the best.
    pub fn record(&mut self, Ticket(at): Ticket, failed: bool) -> Option<&Candidate> {
        self.candidates[at].played += 1;
        self.candidates[at].failed += u64::from(failed);
        let candidate = &self.candidates[at];
        let is_smaller = self.best().is_none_or(|it| candidate.size() < it.size());
        // Plays under way count as passes, in case failures are the quicker to end.
        let often = candidate.failed as f64 >= candidate.started as f64 * self.least_rate();
        if !(is_smaller && often && candidate.failed >= PROOF) {
            return None;
        }
        self.accepted.push(at);
        self.plan_from(at);
        self.best()
    }

    /// None until something has failed often enough.
    pub fn best(&self) -> Option<&Candidate> {
        self.accepted.last().map(|&at| &self.candidates[at])
    }

    fn least_rate(&self) -> f64 {
        let rates = self.accepted.iter().map(|&at| self.candidates[at].rate());
        (rates.fold(0.0, f64::max) / 2.0).clamp(LEAST_RATE, AMPLE_RATE)
    }

    /// How many plays a candidate gets.
    fn allowance(&self, at: usize) -> u64 {
        if self.accepted.last() == Some(&at) {
            return MEASURE;
        }
        // One that has not failed at all is given up sooner.
        let failures = PROOF - u64::from(self.candidates[at].failed == 0);
        (failures as f64 / self.least_rate()) as u64
    }

    fn plan_from(&mut self, at: usize) {
        let from = self.candidates[at].clone();
        let sizes = Vec::from_iter(self.stages.iter().map(|stage| stage.nodes.len()));
        self.groups.clear();
        for mut group in reductions(&from.schedule, &sizes) {
            group.retain(|schedule| *schedule != from.schedule && self.can_play(schedule));
            let group = group.into_iter().take(GROUP);
            let group = group.map(|schedule| self.enrol(schedule)).collect();
            self.groups.push(group);
        }
        // Until something has failed, the whole comes next to its last rounds. After that, the
        // best is measured once nothing smaller is left to try.
        let place = if self.accepted.is_empty() { 2 } else { self.groups.len() };
        self.groups.insert(place, vec![at]);
    }

    fn can_play(&self, schedule: &Workload) -> bool {
        let mut stages = self.stages.iter();
        let stage = stages.find(|stage| Some(stage.nodes.len()) == schedule.nodes);
        steps(schedule) > 0 && stage.is_some_and(|stage| schedule.clone().fit(stage).is_ok())
    }

    fn enrol(&mut self, schedule: Workload) -> usize {
        let known = self.candidates.iter().position(|it| it.schedule == schedule);
        known.unwrap_or_else(|| {
            self.candidates.push(Candidate { schedule, started: 0, played: 0, failed: 0 });
            self.candidates.len() - 1
        })
    }
}

impl Candidate {
    pub fn steps(&self) -> usize {
        steps(&self.schedule)
    }

    /// The schedule, repeated so that a run of `trials` is all but sure to fail.
    pub fn regression_test(&self, trials: u64) -> Workload {
        let plays = MISS.ln() / (1.0 - self.rate()).ln();
        let repeats = (plays / trials as f64).ceil().clamp(1.0, MOST_REPEATS) as u64;
        let rounds = repeats * self.schedule.scenarios.len() as u64;
        Workload {
            rounds: NonZeroU64::new(rounds).filter(|_| repeats > 1),
            ..self.schedule.clone()
        }
    }

    fn size(&self) -> (usize, Option<usize>) {
        (self.steps(), self.schedule.nodes)
    }

    fn rate(&self) -> f64 {
        self.failed as f64 / self.played as f64
    }
}
