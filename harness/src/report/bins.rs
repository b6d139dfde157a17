//! Groups a distribution into bars of a round width.

use serde::Serialize;
use usurp_checker::Micros;

use crate::results::Durations;

#[derive(Debug, PartialEq, Serialize)]
pub struct Bins {
    pub start: Micros,
    pub width: Micros,
    pub counts: Vec<u64>,
    /// How many lie past the last bar. A few outliers would squeeze the rest into one.
    pub beyond: u64,
}

impl Bins {
    /// About `most` bars at the most, or None if nothing finished.
    pub fn of(durations: &Durations, most: u64) -> Option<Self> {
        let (low, _) = durations.finished_steps().next()?;
        let high = (durations.quantile(1.0)?).min(durations.quantile(0.99)?.times(1.5));
        let round_widths = (0..18).flat_map(|power| [1, 2, 5].map(|m| m * 10u64.pow(power)));
        // A bar narrower than the histogram's own steps would leave false gaps.
        let narrowest = ((high - low).0 / most).max(high.0 / 500);
        let width = round_widths.into_iter().find(|&width| width > narrowest)?;
        let first = low.0 / width;
        let mut bins = Self {
            start: Micros(first * width),
            width: Micros(width),
            counts: vec![0; (high.0 / width - first + 1) as usize],
            beyond: 0,
        };
        for (length, count) in durations.finished_steps() {
            let bar = bins.counts.get_mut((length.0 / width - first) as usize);
            *bar.unwrap_or(&mut bins.beyond) += count;
        }
        Some(bins)
    }
}
