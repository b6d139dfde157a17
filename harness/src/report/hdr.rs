//! HdrHistogram's two text formats, for its plotter and its log tools.

use std::collections::BTreeMap;
use std::time::Duration;

use anyhow::Result;
use hdrhistogram::Histogram;
use hdrhistogram::serialization::V2DeflateSerializer;
use hdrhistogram::serialization::interval_log::{IntervalLogWriterBuilder, Tag};
use usurp_checker::Name;

use crate::results::files::portable;
use crate::results::{Durations, Summary};

const MICROS_PER_MS: f64 = 1000.0;
const TICKS_PER_HALVING: u32 = 5;

/// The names and contents of the `.hgrm` and `.hlog` files.
pub fn files(summary: &Summary, started: &str) -> Result<Vec<(String, String)>> {
    let (detail, untagged) = (&summary.detail, BTreeMap::new());
    let length = Duration::try_from_secs_f64(summary.elapsed_s)?;
    let mut files = Vec::new();
    for (name, all, by_fault) in [
        ("recovery", &summary.recovery, &detail.recovery_by_fault),
        ("first-write", &detail.first_write, &detail.first_write_by_fault),
        ("op-latency", &detail.op_latency, &untagged),
    ] {
        if name == "recovery" || !all.is_empty() {
            let log = interval_log(all, by_fault, started, length)?;
            files.push((format!("{name}.hgrm"), percentiles(all.finished())));
            files.push((format!("{name}.hlog"), log));
        }
    }
    Ok(files)
}

fn percentiles(histogram: &Histogram<u64>) -> String {
    let mut text = String::from("       Value     Percentile TotalCount 1/(1-Percentile)\n\n");
    let mut total = 0;
    let steps = histogram.iter_quantiles(TICKS_PER_HALVING);
    for step in steps.take_while(|_| !histogram.is_empty()) {
        total += step.count_since_last_iteration();
        let ms = step.value_iterated_to() as f64 / MICROS_PER_MS;
        let quantile = step.quantile_iterated_to();
        text += &format!("{ms:12.3} {quantile:2.12} {total:10}");
        if quantile < 1.0 {
            text += &format!(" {:14.2}", 1.0 / (1.0 - quantile));
        }
        text += "\n";
    }
    text + &format!(
        "#[Mean    = {:12.3}, StdDeviation   = {:12.3}]\n\
         #[Max     = {:12.3}, Total count    = {:12}]\n\
         #[Buckets = {:12}, SubBuckets     = {:12}]\n",
        histogram.mean() / MICROS_PER_MS,
        histogram.stdev() / MICROS_PER_MS,
        histogram.max() as f64 / MICROS_PER_MS,
        histogram.len(),
        histogram.buckets(),
        2 * histogram.distinct_values() / (usize::from(histogram.buckets()) + 1),
    )
}

/// One interval for each fault, tagged with its name. They add up to the whole, which is
/// written, without a tag, only when it has no parts.
fn interval_log(
    all: &Durations,
    by_fault: &BTreeMap<Name, Durations>,
    started: &str,
    length: Duration,
) -> Result<String> {
    let (mut bytes, mut serializer) = (Vec::new(), V2DeflateSerializer::new());
    let mut log = IntervalLogWriterBuilder::new()
        .add_comment("[Histogram log format version 1.3]")
        .add_comment("[Values are microseconds]")
        .with_start_time(humantime::parse_rfc3339(started)?)
        .with_max_value_divisor(MICROS_PER_MS)
        .begin_log_with(&mut bytes, &mut serializer)?;
    if by_fault.is_empty() {
        log.write_histogram(all.finished(), Duration::ZERO, length, None)?;
    }
    for (fault, durations) in by_fault {
        let tag = portable(fault);
        log.write_histogram(durations.finished(), Duration::ZERO, length, Tag::new(&tag))?;
    }
    Ok(String::from_utf8(bytes)?)
}
