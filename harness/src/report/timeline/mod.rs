//! The figures from which a page draws one trial.

mod lanes;
mod operations;
mod spans;

use std::collections::BTreeSet;
use std::path::Path;

use serde::Serialize;
use usurp_checker::{Checker, Event, Judgement, Micros};

use super::judge::records;
use super::text::one_line;
use lanes::Lanes;
use operations::{Latency, Named, Operations};
use spans::{Lane, Span, Spans};

#[derive(Serialize)]
pub struct Timeline {
    from: Micros,
    to: Micros,
    focus: Micros,
    whole: bool,
    lanes: Vec<String>,
    /// Lane, from, to, kind, label and detail: tuples, because there are thousands.
    spans: Vec<(usize, Micros, Micros, &'static str, String, String)>,
    latency: Vec<Latency>,
    operations: Vec<Named>,
}

impl Timeline {
    /// The whole trial or, if it is very long, the part around `focus`.
    /// None if its history does not even start.
    pub fn read(trial: &Path, judgement: &Judgement, focus: Micros) -> Option<Self> {
        let mut records = records(trial);
        let Event::Start(start) = records.next()?.1.event else {
            return None;
        };
        let mut checker = Checker::new(&start).ok()?;
        let (mut lanes, mut spans) = (Lanes::default(), Spans::around(focus));
        let mut operations = Operations::new(judgement);
        let mut to = Micros(0);
        for (line, record) in records {
            if record.t > to {
                checker.settle();
                lanes::leaderless(to, checker.cluster(), &mut spans);
            }
            to = record.t;
            if let Event::Op(op) = record.event {
                operations.follow(line, to, op);
            } else if spans.is_full() || checker.push(line, &record).is_err() {
                break;
            } else {
                lanes.follow(&record, checker.cluster(), &mut spans);
            }
        }

        let (from, mut spans) = spans.finish(to);
        // A recovery says more about the same stretch, but one that a repair ended is no recovery.
        let ungrouped = judgement.recoveries.iter().filter(|recovery| recovery.group.is_none());
        let openings: BTreeSet<_> = ungrouped.map(|recovery| recovery.opened).collect();
        spans.retain(|span| span.lane != Lane::Recovery(None) || !openings.contains(&span.from));
        let (named, latency) = operations.finish(to);
        let more = judgement.recoveries.iter().map(lanes::recovery);
        spans.extend(more.filter(|span| span.to >= from && span.from <= to));
        let used = spans.iter().map(|span| span.lane.clone());
        let used: BTreeSet<_> = used.filter(|lane| *lane != Lane::Shade).collect();
        let flatten = |span: Span| {
            let row = used.range(..&span.lane).count();
            let label = one_line(&span.look.label);
            let detail = Vec::from_iter(span.look.detail.lines().map(one_line)).join("\n");
            (row, span.from, span.to, span.look.kind, label, detail)
        };
        let name = |lane| one_line(&lanes::name(lane, checker.cluster()));
        Some(Self {
            from,
            to,
            focus,
            whole: from == Micros(0) && to >= judgement.length,
            lanes: used.iter().map(name).collect(),
            spans: spans.into_iter().map(flatten).collect(),
            operations: named,
            latency: latency.filter(|op| (from..=to).contains(&op.0)).collect(),
        })
    }

    pub fn covers(&self, t: Micros) -> bool {
        (self.from..=self.to).contains(&t)
    }
}
