//! The figures from which a page draws histograms and percentile curves.

use serde::Serialize;
use usurp_checker::Micros;

use super::bins::{Bins, FINE};
use super::text::one_line;
use crate::results::Durations;

const CURVE_POINTS: u32 = 80;

#[derive(Serialize)]
pub struct Series {
    name: String,
    count: u64,
    bins: Bins,
    /// Each point is a number of nines (1 is p90, 2 is p99) and the length at that percentile.
    curve: Vec<(f32, Micros)>,
}

/// One series for each of `rows` in which something finished.
pub fn series<'a>(rows: impl IntoIterator<Item = (&'a str, &'a Durations)>) -> Vec<Series> {
    let one = |(name, durations): (&str, &Durations)| {
        let reach = (durations.count().max(2) as f64).log10();
        let point = |step| {
            // Denser on the left, where most of the samples are.
            let nines = reach * (f64::from(step) / f64::from(CURVE_POINTS)).powf(1.5);
            let quantile = match step {
                CURVE_POINTS => 1.0,
                _ => 1.0 - 10f64.powf(-nines),
            };
            Some((nines as f32, durations.quantile(quantile)?))
        };
        Some(Series {
            name: one_line(name),
            count: durations.count(),
            bins: Bins::of(durations, &FINE)?,
            curve: (0..=CURVE_POINTS).filter_map(point).collect(),
        })
    };
    rows.into_iter().filter_map(one).collect()
}
