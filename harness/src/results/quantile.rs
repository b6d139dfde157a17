//! Quantiles with confidence intervals, from samples of which some were cut short.
//!
//! The curve is Kaplan and Meier's (1958). A quantile's interval holds the lengths at which the
//! curve is within sampling error of it (after Brookmeyer and Crowley, 1982), and two intervals
//! combine into one for their ratio by Zou and Donner's method (2008). None of it assumes a shape
//! for the distribution, which split votes make lumpy.

use std::collections::BTreeMap;

use serde::Serialize;
use usurp_checker::Micros;

use super::Durations;

/// The share of recoveries that are over by each length.
pub struct Curve(Vec<Point>);

struct Point {
    ms: f64,
    share_over: f64,
    /// The samples that had not been cut short before this length.
    informed_by: f64,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
pub struct Estimate {
    pub value: f64,
    pub low: f64,
    /// Infinite, which JSON writes as null, when the samples set no limit.
    pub high: f64,
    /// So many recoveries were unfinished that the true value may be any higher.
    pub at_least: bool,
}

impl Curve {
    pub fn of(durations: &Durations) -> Self {
        let mut steps = BTreeMap::<Micros, (f64, f64)>::new();
        for (length, count) in durations.finished_steps() {
            steps.entry(length).or_default().0 += count as f64;
        }
        for (length, count) in durations.unfinished_steps() {
            steps.entry(length).or_default().1 += count as f64;
        }
        let mut informed_by = durations.count() as f64 + durations.unfinished() as f64;
        let mut still_open = informed_by;
        let mut share_open = 1.0;
        let points = steps.into_iter().map(|(length, (finished, cut_short))| {
            share_open *= 1.0 - finished / still_open;
            let point = Point {
                ms: length.max(Micros(1)).as_ms(),
                share_over: 1.0 - share_open,
                informed_by,
            };
            still_open -= finished + cut_short;
            informed_by -= cut_short;
            point
        });
        Self(points.collect())
    }

    /// In milliseconds, with an interval of `z` standard errors each way.
    pub fn quantile(&self, quantile: f64, z: f64) -> Option<Estimate> {
        let (first, last) = (self.0.first()?, self.0.last()?);
        let level = |point: &Point, z: f64| {
            quantile + z * (quantile * (1.0 - quantile) / point.informed_by).sqrt() - 1e-9
        };
        let reach = |z| {
            let point = self.0.iter().find(|p| p.share_over >= level(p, z));
            point.map(|point| point.ms)
        };
        Some(Estimate {
            value: reach(0.0).unwrap_or(last.ms),
            low: match level(first, -z) > 0.0 {
                true => reach(-z).unwrap_or(last.ms),
                false => 0.0,
            },
            high: reach(z).unwrap_or(f64::INFINITY),
            at_least: reach(0.0).is_none(),
        })
    }
}

impl Estimate {
    pub fn over(self, old: Self) -> Self {
        let value = self.value / old.value;
        let spread = |a: f64, b: f64| a.ln().hypot(b.ln()).exp();
        Self {
            value,
            low: value / spread(self.value / self.low, old.high / old.value),
            high: value * spread(self.high / self.value, old.value / old.low),
            at_least: self.at_least && !old.at_least,
        }
    }
}

/// How many standard deviations a normal variable exceeds with the given small probability.
/// Abramowitz and Stegun's formula 26.2.22, which is within 0.003.
pub fn z_for(probability: f64) -> f64 {
    let t = (-2.0 * probability.ln()).sqrt();
    t - (2.30753 + 0.27061 * t) / (1.0 + 0.99229 * t + 0.04481 * t * t)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn z_matches_the_normal_table() {
        for (probability, z) in [(0.025, 1.960), (0.005, 2.576), (0.0005, 3.291)] {
            assert!((z_for(probability) - z).abs() < 0.004);
        }
    }

    #[test]
    fn an_unfinished_recovery_hands_its_weight_to_the_longer_ones() {
        // Over by 100: 1/5. By 300: 1 - 4/5 * 2/3 = 7/15. By 400: 11/15.
        let mut durations = Durations::default();
        for length in [100, 300, 400] {
            durations.record(Micros(length));
        }
        for length in [200, 500] {
            durations.record_unfinished(Micros(length));
        }
        let at = |quantile| Curve::of(&durations).quantile(quantile, 2.0).unwrap();
        assert_eq!((at(0.46).value, at(0.47).value), (0.3, 0.4));
        assert!(!at(0.73).at_least);
        assert_eq!((at(0.74).value, at(0.74).at_least), (0.5, true));
    }
}
