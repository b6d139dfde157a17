//! A distribution of lengths of time.

use anyhow::anyhow;
use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use hdrhistogram::Histogram;
use hdrhistogram::serialization::{Deserializer, Serializer, V2DeflateSerializer};
use serde::{Deserialize, Serialize};
use usurp_checker::Micros;

/// Longer times are recorded as this: a little over a year.
const LONGEST: u64 = 1 << 45;

/// Two histograms in microseconds, true to three digits.
#[derive(Clone, Debug, PartialEq, Deserialize)]
#[serde(try_from = "Stored")]
pub struct Durations {
    finished: Histogram<u64>,
    /// Each of these took at least as long as is recorded.
    unfinished: Histogram<u64>,
    /// Exact, where the histogram would round it up.
    max: Micros,
}

impl Default for Durations {
    fn default() -> Self {
        let empty = || Histogram::new(3).expect("three digits are within the limit");
        Self { finished: empty(), unfinished: empty(), max: Micros(0) }
    }
}

impl Durations {
    pub fn record(&mut self, length: Micros) {
        record(&mut self.finished, length.0, 1);
        self.max = self.max.max(length);
    }

    pub fn record_unfinished(&mut self, at_least: Micros) {
        record(&mut self.unfinished, at_least.0, 1);
    }

    pub fn add(&mut self, micros: &Histogram<u64>) {
        for (length, count) in steps(micros) {
            record(&mut self.finished, length.0, count);
            self.max = self.max.max(length);
        }
    }

    pub fn finished(&self) -> &Histogram<u64> {
        &self.finished
    }

    pub fn count(&self) -> u64 {
        self.finished.len()
    }

    pub fn unfinished(&self) -> u64 {
        self.unfinished.len()
    }

    pub fn is_empty(&self) -> bool {
        self.finished.is_empty() && self.unfinished.is_empty()
    }

    /// Among those that finished, if any did.
    pub fn quantile(&self, quantile: f64) -> Option<Micros> {
        (self.count() > 0).then(|| Micros(self.finished.value_at_quantile(quantile)).min(self.max))
    }

    /// Each length that finished, shortest first, and how often.
    pub fn finished_steps(&self) -> impl Iterator<Item = (Micros, u64)> {
        steps(&self.finished).map(|(length, count)| (length.min(self.max), count))
    }

    pub fn unfinished_steps(&self) -> impl Iterator<Item = (Micros, u64)> {
        steps(&self.unfinished)
    }
}

fn record(histogram: &mut Histogram<u64>, micros: u64, count: u64) {
    let recorded = histogram.record_n(micros.min(LONGEST), count);
    recorded.expect("the histogram grows to fit");
}

fn steps(histogram: &Histogram<u64>) -> impl Iterator<Item = (Micros, u64)> {
    let recorded = histogram.iter_recorded();
    recorded.map(|step| (Micros(step.value_iterated_to()), step.count_at_value()))
}

/// The form in `summary.json`: figures for people, and the histograms for `usurp compare`.
#[derive(Serialize, Deserialize)]
struct Stored {
    count: u64,
    unfinished: u64,
    p50_ms: Option<f64>,
    p90_ms: Option<f64>,
    p99_ms: Option<f64>,
    max_ms: Option<f64>,
    #[serde(skip_serializing_if = "Option::is_none")]
    histogram: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    unfinished_histogram: Option<String>,
}

impl Serialize for Durations {
    fn serialize<S: serde::Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let ms = |quantile| self.quantile(quantile).map(Micros::as_ms);
        let stored = Stored {
            count: self.count(),
            unfinished: self.unfinished(),
            p50_ms: ms(0.5),
            p90_ms: ms(0.9),
            p99_ms: ms(0.99),
            max_ms: ms(1.0),
            histogram: encode(&self.finished),
            unfinished_histogram: encode(&self.unfinished),
        };
        stored.serialize(serializer)
    }
}

impl TryFrom<Stored> for Durations {
    type Error = anyhow::Error;

    fn try_from(stored: Stored) -> anyhow::Result<Self> {
        let mut durations = Self {
            max: Micros((stored.max_ms.unwrap_or(0.0) * 1000.0).round() as u64),
            ..Self::default()
        };
        decode(stored.histogram, stored.count, &mut durations.finished)?;
        let unfinished = &mut durations.unfinished;
        decode(stored.unfinished_histogram, stored.unfinished, unfinished)?;
        Ok(durations)
    }
}

fn encode(histogram: &Histogram<u64>) -> Option<String> {
    (!histogram.is_empty()).then(|| {
        let mut bytes = Vec::new();
        let written = V2DeflateSerializer::new().serialize(histogram, &mut bytes);
        written.expect("writing to memory does not fail");
        BASE64_STANDARD.encode(bytes)
    })
}

fn decode(text: Option<String>, count: u64, into: &mut Histogram<u64>) -> anyhow::Result<()> {
    if let Some(text) = text {
        let damaged = |error: &dyn std::error::Error| anyhow!("a histogram is damaged ({error})");
        let bytes = BASE64_STANDARD.decode(text).map_err(|e| damaged(&e))?;
        let read = Deserializer::new().deserialize(&mut bytes.as_slice());
        for (length, count) in steps(&read.map_err(|e| damaged(&e))?) {
            record(into, length.0, count);
        }
    }
    let found = into.len();
    anyhow::ensure!(
        found == count,
        "a histogram holds {found} samples where the count beside it says {count}"
    );
    Ok(())
}
