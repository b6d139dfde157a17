//! Groups a distribution into bars with round edges.

use serde::Serialize;
use usurp_checker::Micros;

use crate::results::Durations;

/// Past this ratio of the longest to the median, bars of one width would hide most samples in one.
const WIDE: u64 = 30;

/// How many bars there is room for.
pub struct Resolution {
    even_bars: u64,
    /// The edges within one power of ten, in tenths.
    decade: &'static [u64],
}

pub const COARSE: Resolution = Resolution { even_bars: 14, decade: &[10, 20, 50] };
pub const FINE: Resolution =
    Resolution { even_bars: 70, decade: &[10, 12, 15, 20, 25, 30, 40, 50, 60, 80] };

#[derive(Debug, PartialEq, Serialize)]
pub struct Bins {
    /// One more than there are bars.
    pub edges: Vec<Micros>,
    pub counts: Vec<u64>,
    /// How many lie past the last bar. A few outliers would squeeze the rest into one.
    pub beyond: u64,
    pub logarithmic: bool,
}

impl Bins {
    /// None if nothing finished.
    pub fn of(durations: &Durations, resolution: &Resolution) -> Option<Self> {
        let (Micros(low), _) = durations.finished_steps().next()?;
        let Micros(max) = durations.quantile(1.0)?;
        let high = max.min(durations.quantile(0.99)?.times(1.5).0).max(low);
        let logarithmic = high > WIDE * durations.quantile(0.5)?.0;
        let edges: Vec<_> = if logarithmic {
            let ladder = Vec::from_iter([0].into_iter().chain(round_numbers(resolution.decade)));
            let past = |length| ladder.partition_point(|&edge| edge <= length);
            ladder.get(past(low) - 1..=past(max))?.to_vec()
        } else {
            // A bar narrower than the histogram's own steps would leave false gaps.
            let narrowest = ((high - low) / resolution.even_bars).max(high / 500);
            let width = round_numbers(COARSE.decade).find(|&width| width > narrowest)?;
            (low / width..=high / width + 1).map(|n| n * width).collect()
        };
        let (mut counts, mut beyond) = (vec![0; edges.len() - 1], 0);
        for (length, count) in durations.finished_steps() {
            let bar = edges.partition_point(|&edge| edge <= length.0) - 1;
            *counts.get_mut(bar).unwrap_or(&mut beyond) += count;
        }
        Some(Self { edges: edges.into_iter().map(Micros).collect(), counts, beyond, logarithmic })
    }
}

fn round_numbers(decade: &[u64]) -> impl Iterator<Item = u64> {
    (0..16).flat_map(move |power| decade.iter().map(move |tenths| tenths * 10u64.pow(power)))
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    proptest! {
        #![proptest_config(ProptestConfig {
            cases: 64,
            rng_seed: prop::test_runner::RngSeed::Fixed(1),
            ..ProptestConfig::default()
        })]

        #[test]
        fn every_sample_is_counted_once(lengths in prop::collection::vec((0..999u64, 0..50u32), 1..9)) {
            let mut durations = Durations::default();
            for &(length, doublings) in &lengths {
                durations.record(Micros(length << doublings));
            }
            for resolution in [COARSE, FINE] {
                let bins = Bins::of(&durations, &resolution).unwrap();
                prop_assert_eq!(bins.counts.iter().sum::<u64>() + bins.beyond, durations.count());
                prop_assert!(bins.edges.is_sorted() && bins.edges.len() < 140);
            }
        }
    }
}
