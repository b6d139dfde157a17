//! Which scenarios a trial plays: all that a seed fixes.

use rand::SeedableRng;
use rand::seq::IndexedRandom;

use crate::{Order, Scenario, Workload};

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
    dice: Dice,
    played: usize,
}

impl<'a> Rounds<'a> {
    pub fn new(workload: &'a Workload, dice: Dice) -> Self {
        Self {
            workload,
            dice,
            played: 0,
        }
    }
}

impl Iterator for Rounds<'_> {
    type Item = (Scenario, Dice);

    fn next(&mut self) -> Option<Self::Item> {
        let scenarios = &self.workload.scenarios;
        let scenario = match self.workload.order {
            Order::Random => scenarios
                .choose_weighted(&mut self.dice, Scenario::weight)
                .ok()?,
            Order::Listed => &scenarios[self.played.checked_rem(scenarios.len())?],
        };
        self.played += 1;
        let round = Scenario {
            name: scenario.name.clone(),
            steps: scenario.steps.clone(),
            ..Scenario::default()
        };
        Some((round, Dice::from_rng(&mut self.dice)))
    }
}
