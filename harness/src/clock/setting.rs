//! A faked clock as a straight line: at the true age `t`, it shows `offset + rate * t`. All in seconds.

use usurp_workloads::ClockChange;

use crate::target::ClockRules;

/// A new setting reaches the node within about this long of being worked out.
const LAG: f64 = 0.005;

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Setting {
    pub offset: f64,
    pub rate: f64,
    /// Since the last repair.
    touched: bool,
}

impl Default for Setting {
    fn default() -> Self {
        Self { offset: 0.0, rate: 1.0, touched: false }
    }
}

impl Setting {
    pub fn is_off(&self) -> bool {
        self.touched
    }

    pub fn change(&mut self, change: ClockChange, rules: ClockRules, age: f64) {
        match change {
            ClockChange::Skew(rate) => self.turn(rate.times(rules.drift), age),
            ClockChange::Jump(seconds) => self.offset += seconds,
            // No real monotonic clock is ever set, so what it has gained or lost stays.
            ClockChange::Sync if rules.monotonic => self.turn(1.0, age),
            ClockChange::Sync => *self = Self::default(),
        }
        self.touched = change != ClockChange::Sync;
    }

    /// The two lines meet where the new one is never below the old at the moment of the switch.
    fn turn(&mut self, rate: f64, age: f64) {
        let meeting = if rate < self.rate { age + LAG } else { age };
        self.offset += (self.rate - rate) * meeting;
        self.rate = rate;
    }
}

#[cfg(test)]
mod tests {
    use usurp_workloads::Rate;

    use super::*;

    fn rules(monotonic: bool) -> ClockRules {
        ClockRules { monotonic, drift: Some(0.05) }
    }

    #[test]
    fn a_change_of_rate_neither_turns_a_monotonic_clock_back_nor_makes_it_jump() {
        let skews = [Rate::Fast, Rate::Slow, Rate::Times(10.0), Rate::Times(0.1)];
        let changes =
            skews.map(ClockChange::Skew).into_iter().flat_map(|it| [it, ClockChange::Sync]);
        let mut setting = Setting::default();
        for (change, age) in changes.zip((1..).map(|step| f64::from(step) * 100.0)) {
            let shown = |setting: Setting| setting.offset + setting.rate * (age + LAG / 2.0);
            let before = shown(setting);
            setting.change(change, rules(true), age);
            assert!((0.0..0.025).contains(&(shown(setting) - before)), "{change:?}");
        }
        assert_eq!((setting.rate, setting.is_off()), (1.0, false));
    }

    #[test]
    fn a_wall_clock_is_put_exactly_right() {
        let mut setting = Setting::default();
        setting.change(ClockChange::Jump(-60.0), rules(false), 1.0);
        assert_eq!((setting.offset, setting.is_off()), (-60.0, true));
        setting.change(ClockChange::Sync, rules(false), 3.0);
        assert_eq!(setting, Setting::default());
    }
}
