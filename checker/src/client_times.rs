//! What faults cost the clients: how long writes stay out, and how long operations take.

use hdrhistogram::Histogram;
use rustc_hash::FxHashMap;

use crate::event::{Function, Op, Phase};
use crate::{Event, Judgement, Micros, Name};

#[derive(Debug, Default)]
pub(crate) struct ClientTimes {
    open: FxHashMap<u64, Begun>,
    /// A round that has begun and has not yet touched the cluster.
    announced: Option<Name>,
    /// Faults that have struck, oldest first, with no write acknowledged since.
    outages: Vec<Outage>,
    first_writes: Vec<(Name, Micros)>,
    latency: Option<Histogram<u64>>,
    any_written: bool,
}

#[derive(Debug)]
struct Begun {
    line: u64,
    due: Micros,
}

#[derive(Debug)]
struct Outage {
    fault: Name,
    line: u64,
    t: Micros,
}

impl ClientTimes {
    pub fn push(&mut self, line: u64, t: Micros, event: &Event) {
        match event {
            Event::Op(op) => self.op(line, t, op),
            Event::Fault { name } => self.announced = Some(name.clone()),
            Event::Process(_) | Event::Network { .. } | Event::Clock { .. } => {
                let struck = self.announced.take().map(|fault| Outage { fault, line, t });
                self.outages.extend(struck);
            }
            // As with recoveries, time that the host stole is not the cluster's.
            Event::Stall { .. } => self.outages.clear(),
            _ => {}
        }
    }

    pub fn any_written(&self) -> bool {
        self.any_written
    }

    pub fn finish(self, judgement: &mut Judgement) {
        judgement.first_writes = self.first_writes;
        judgement.op_latency = self.latency;
    }

    fn op(&mut self, line: u64, t: Micros, op: &Op) {
        let latency = (self.latency)
            .get_or_insert_with(|| Histogram::new(3).expect("three digits are within its range"));
        if op.phase == Phase::Invoke {
            let due = op.due.unwrap_or(t).min(t);
            self.open.insert(op.client, Begun { line, due });
        } else if let Some(begun) = self.open.remove(&op.client) {
            // It grows to fit, and refuses only what would be thousands of years.
            latency.record((t - begun.due).0).ok();
            if op.phase == Phase::Ok && op.function != Function::Read {
                self.written(begun.line, t);
            }
        }
    }

    /// A write that was under way when the fault struck may have committed before it, and proves
    /// nothing about the cluster afterwards.
    fn written(&mut self, begun: u64, t: Micros) {
        self.any_written = true;
        let over = self.outages.partition_point(|outage| outage.line < begun);
        let over = self.outages.drain(..over);
        (self.first_writes).extend(over.map(|outage| (outage.fault, t - outage.t)));
    }
}
