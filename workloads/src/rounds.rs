//! Which scenarios a trial plays: all that a seed fixes.

use rand::SeedableRng;
use rand::seq::IndexedRandom;

use crate::{Order, Scenario, Stage, Tactic, Workload};

/// A generator whose stream no release of its crate may change.
pub type Dice = rand_chacha::ChaCha8Rng;

pub fn trial_dice(seed: u64, trial: u64) -> Dice {
    let mut dice = Dice::seed_from_u64(seed);
    dice.set_stream(trial);
    dice
}

/// Endless. Each round gets dice of its own, so what one happens to draw cannot shift the next.
pub struct Rounds<'a> {
    workload: &'a Workload,
    stage: Stage,
    dice: Dice,
    played: usize,
}

impl<'a> Rounds<'a> {
    pub fn new(workload: &'a Workload, stage: Stage, dice: Dice) -> Self {
        Self { workload, stage, dice, played: 0 }
    }
}

impl Iterator for Rounds<'_> {
    type Item = (Scenario, Dice);

    fn next(&mut self) -> Option<Self::Item> {
        let scenarios = &self.workload.scenarios;
        // A plain failover comes first, to measure the election that later waits count in.
        let mut all = scenarios.iter();
        let opening = all.find(|it| self.played == 0 && it.tactic == Some(Tactic::Failover));
        let scenario = match self.workload.order {
            Order::Random => opening
                .or_else(|| scenarios.choose_weighted(&mut self.dice, Scenario::weight).ok())?,
            Order::Listed => &scenarios[self.played.checked_rem(scenarios.len())?],
        };
        self.played += 1;
        let round = Scenario {
            name: scenario.name.clone(),
            steps: match scenario.tactic {
                Some(tactic) => tactic.improvise(&self.stage, &mut self.dice),
                None => scenario.steps.clone(),
            },
            ..Scenario::default()
        };
        Some((round, Dice::from_rng(&mut self.dice)))
    }
}
