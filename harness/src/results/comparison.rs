//! Did recovery get slower?

use std::collections::BTreeSet;
use std::fmt;
use std::str::FromStr;

use serde::{Deserialize, Serialize};
use usurp_checker::{Name, Verdict};

pub use super::quantile::Estimate;
use super::quantile::{Curve, z_for};
use super::{Durations, FORMAT, Summary};

/// The chance that any gate calls equal runs different, before the tolerance lowers it further.
const FALSE_ALARMS: f64 = 0.005;
/// A percentile is a gate once each run has this many samples beyond it.
const SAMPLES_BEYOND: u64 = 10;
const PERCENTILES: [u64; 3] = [50, 90, 99];
/// A pass must rule out a slowdown of the tolerance plus this,
const BLIND_SPOT: f64 = 0.3;
/// with no more than this chance of missing one.
const FALSE_PASSES: f64 = 0.025;

/// An overloaded host can stretch the median by itself, but hardly by this factor.
const BEYOND_A_BUSY_HOST: f64 = 1.75;

/// The slowdown that is let through, as a fraction.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Tolerance(f64);

#[derive(Clone, Debug, Serialize)]
pub struct Comparison {
    pub format: u32,
    pub verdict: Verdict,
    pub tolerance: Tolerance,
    /// Of each interval, two-sided.
    pub confidence: f64,
    pub regressions: Vec<String>,
    pub inconclusive_reasons: Vec<String>,
    /// Settings that the two runs do not share.
    pub differences: Vec<String>,
    pub gates: Vec<Gate>,
}

/// One percentile of one fault's recoveries, old against new.
#[derive(Clone, Debug, Serialize)]
pub struct Gate {
    /// None stands for all faults together.
    pub fault: Option<Name>,
    pub percentile: u64,
    pub old_samples: u64,
    pub new_samples: u64,
    pub old_ms: Option<Estimate>,
    pub new_ms: Option<Estimate>,
    pub ratio: Option<Estimate>,
    pub outcome: Outcome,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum Outcome {
    Slower,
    WithinTolerance,
    Faster,
    TooFewSamples,
}

/// The recoveries from one fault, or from all, in both runs.
struct Pair<'a> {
    fault: Option<&'a Name>,
    old: &'a Durations,
    new: &'a Durations,
}

impl Comparison {
    pub fn of(old: &Summary, new: &Summary, tolerance: Tolerance) -> Self {
        let none = Durations::default();
        let (olds, news) = (&old.detail.recovery_by_fault, &new.detail.recovery_by_fault);
        let faults: BTreeSet<_> = olds.keys().chain(news.keys()).collect();
        let mut pairs = vec![Pair { fault: None, old: &old.recovery, new: &new.recovery }];
        pairs.extend(faults.into_iter().map(|fault| Pair {
            fault: Some(fault),
            old: olds.get(fault).unwrap_or(&none),
            new: news.get(fault).unwrap_or(&none),
        }));

        // Every gate is another chance of a false alarm, so they share the allowance.
        let gated = |pair: &Pair| PERCENTILES.iter().filter(|&&p| pair.supports(p)).count();
        let risk = FALSE_ALARMS / pairs.iter().map(gated).sum::<usize>().max(1) as f64;
        let gates = pairs.iter().flat_map(|p| p.gates(z_for(risk), tolerance));
        let gates: Vec<_> = gates.collect();
        let mut regressions: Vec<_> = gates.iter().filter_map(Gate::regression).collect();
        let mut inconclusive_reasons = Vec::from_iter(doubt(&gates));
        if new.detail.host_too_busy
            && !old.detail.host_too_busy
            && !gates.iter().any(Gate::is_blatant)
        {
            let excuse =
                |regression| format!("{regression}, but the host was too busy to measure well");
            inconclusive_reasons.extend(regressions.drain(..).map(excuse));
        }
        Self {
            format: FORMAT,
            verdict: match (regressions.is_empty(), inconclusive_reasons.is_empty()) {
                (false, _) => Verdict::Invalid,
                (true, false) => Verdict::Inconclusive,
                (true, true) => Verdict::Valid,
            },
            tolerance,
            confidence: 1.0 - 2.0 * risk,
            regressions,
            inconclusive_reasons,
            differences: differences(old, new),
            gates,
        }
    }
}

fn differences(old: &Summary, new: &Summary) -> Vec<String> {
    let conditions = |summary: &Summary| {
        let mut facts = summary.detail.settings.as_ref()?.conditions();
        let host = if summary.detail.host_too_busy { "too busy" } else { "not too busy" };
        facts.0.push(("host".into(), host.into()));
        Some(facts)
    };
    let both = conditions(old).zip(conditions(new));
    both.map_or(Vec::new(), |(old, new)| old.differences(&new))
}

/// The overall median settles it. Where faults differ so much that it wanders between them,
/// their own medians do.
fn doubt(gates: &[Gate]) -> Option<String> {
    let settled = |gate: &Gate| gate.outcome != Outcome::TooFewSamples;
    let medians: Vec<_> = gates.iter().filter(|gate| gate.percentile == 50).collect();
    let (all, faults) = medians.split_first()?;
    let settled = settled(all) || !faults.is_empty() && faults.iter().all(|gate| settled(gate));
    (!settled).then(|| {
        format!(
            "too few recoveries to tell whether they got slower ({} old, {} new): run more trials",
            all.old_samples, all.new_samples
        )
    })
}

impl Pair<'_> {
    fn supports(&self, percentile: u64) -> bool {
        let fewest = samples(self.old).min(samples(self.new));
        fewest >= SAMPLES_BEYOND * 100 / (100 - percentile)
    }

    /// The median, which is always shown, and the tail as far as the samples reach.
    fn gates(&self, z: f64, tolerance: Tolerance) -> impl Iterator<Item = Gate> {
        let curves = [self.old, self.new].map(Curve::of);
        let shown = PERCENTILES.into_iter();
        let shown = shown.filter(|&percentile| percentile == 50 || self.supports(percentile));
        shown.map(move |percentile| {
            let estimates = |z| curves.each_ref().map(|c| c.quantile(percentile as f64 / 100.0, z));
            let ratio = |z| match estimates(z) {
                [Some(old), Some(new)] if self.supports(percentile) => Some(new.over(old)),
                _ => None,
            };
            let [old_ms, new_ms] = estimates(z);
            let (ratio, likely) = (ratio(z), ratio(z_for(FALSE_PASSES)));
            Gate {
                fault: self.fault.cloned(),
                percentile,
                old_samples: samples(self.old),
                new_samples: samples(self.new),
                old_ms,
                new_ms,
                ratio,
                outcome: match (ratio, likely) {
                    (Some(ratio), Some(likely)) => tolerance.judge(ratio, likely.high),
                    _ => Outcome::TooFewSamples,
                },
            }
        })
    }
}

fn samples(durations: &Durations) -> u64 {
    durations.count().saturating_add(durations.unfinished())
}

impl Gate {
    fn is_blatant(&self) -> bool {
        let large = self.ratio.is_some_and(|ratio| ratio.value > BEYOND_A_BUSY_HOST);
        self.outcome == Outcome::Slower && self.percentile == 50 && large
    }

    fn regression(&self) -> Option<String> {
        let (old, new, ratio) = (self.old_ms?, self.new_ms?, self.ratio?);
        let at_least = if new.at_least { "at least " } else { "" };
        (self.outcome == Outcome::Slower).then(|| {
            format!(
                "p{} of recovery from {} rose by {at_least}{:.0}%, from {:.1} ms to {:.1} ms",
                self.percentile,
                self.fault.as_deref().unwrap_or("all faults"),
                (ratio.value - 1.0) * 100.0,
                old.value,
                new.value,
            )
        })
    }
}

impl Tolerance {
    /// A regression is both larger than the tolerance and too large to be chance.
    fn judge(self, ratio: Estimate, ceiling: f64) -> Outcome {
        let limit = 1.0 + self.0;
        if ratio.value > limit && ratio.low > 1.0 {
            Outcome::Slower
        } else if ratio.value < 1.0 / limit && ratio.high < 1.0 {
            Outcome::Faster
        } else if ratio.value <= limit && ceiling < limit + BLIND_SPOT {
            Outcome::WithinTolerance
        } else {
            Outcome::TooFewSamples
        }
    }
}

impl Default for Tolerance {
    fn default() -> Self {
        Self(0.2)
    }
}

impl FromStr for Tolerance {
    type Err = &'static str;

    /// A bare number is refused: 0.2 and 20 could each mean a fifth.
    fn from_str(text: &str) -> Result<Self, Self::Err> {
        text.strip_suffix('%')
            .and_then(|number| number.parse::<f64>().ok())
            .filter(|percent| percent.is_finite() && *percent >= 0.0)
            .map(|percent| Self(percent / 100.0))
            .ok_or("write a percentage with its sign, such as 20%")
    }
}

impl fmt::Display for Tolerance {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}%", (self.0 * 1e4).round() / 100.0)
    }
}
