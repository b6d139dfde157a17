//! Hands each event to the cluster and to the checks that read it.

use crate::checks::{BoundedRecovery, Safety, StableLeadership, no_crash};
use crate::churn::Churn;
use crate::client_times::ClientTimes;
use crate::cluster::{Cluster, Place};
use crate::event::{FORMAT, Start};
use crate::findings::{Findings, Scene};
use crate::linearizable::Linearizability;
use crate::recoveries::Recoveries;
use crate::{Check, Event, Judgement, Malformed, Micros, Name, Record, Violation};

/// Judges one history as it unfolds: [`push`](Self::push) every record after `start`, then
/// [`finish`](Self::finish).
#[derive(Debug)]
pub struct Checker {
    cluster: Cluster,
    findings: Findings,
    /// By election, in the cluster's order.
    safety: Vec<Safety>,
    /// The same, for the elections that must recover.
    liveness: Vec<Liveness>,
    operations: Linearizability,
    client_times: ClientTimes,
    fault: Option<Name>,
    /// The first event of the current instant.
    now: Place,
    /// The last instant that was judged.
    settled: Micros,
    unsettled: bool,
    /// When a stall that ends at the current instant began.
    stalled_since: Option<Micros>,
    ended: bool,
}

#[derive(Debug, Default)]
struct Liveness {
    bounded: BoundedRecovery,
    stable: StableLeadership,
    recoveries: Recoveries,
    churn: Churn,
}

impl Checker {
    pub fn new(start: &Start) -> Result<Self, Malformed> {
        if start.format > FORMAT {
            return Err(Malformed::NewerFormat(start.format));
        }
        let cluster = Cluster::new(start)?;
        let elections = cluster.recovery_elections();
        Ok(Self {
            findings: Findings::new(start),
            safety: elections.iter().map(|_| Safety::default()).collect(),
            liveness: elections.iter().map(|_| Liveness::default()).collect(),
            cluster,
            operations: Linearizability::default(),
            client_times: ClientTimes::default(),
            fault: None,
            now: Place::default(),
            settled: Micros(0),
            unsettled: false,
            stalled_since: None,
            ended: false,
        })
    }

    /// Takes the record on `line`, counted from 1.
    pub fn push(&mut self, line: u64, record: &Record) -> Result<(), Malformed> {
        if matches!(record.event, Event::Unknown) {
            return Ok(());
        }
        let place = Place { t: record.t, line };
        if place.t < self.now.t {
            return Err(Malformed::TimeGoesBack { from: self.now.t, to: place.t });
        }
        if place.t > self.now.t {
            self.settle();
            self.now = place;
        }
        self.unsettled = true;
        self.client_times.push(line, record.t, &record.event);
        self.apply(place, &record.event)
    }

    /// Says that no more events will come at the current `t`, and judges the cluster's state.
    /// [`push`](Self::push) does so by itself when `t` advances.
    pub fn settle(&mut self) {
        if !std::mem::take(&mut self.unsettled) {
            return;
        }
        let Self { cluster, findings, now, .. } = self;
        // Until now the cluster was as it was last judged, but stolen time is not held against it.
        let until = Place { t: self.stalled_since.take().unwrap_or(now.t), line: now.line };
        for (index, liveness) in self.liveness.iter_mut().enumerate() {
            liveness.bounded.elapse(Scene::new(cluster, index), until, findings);
            liveness.churn.elapse(until.t - self.settled);
        }
        cluster.settle(now.t);
        for (index, liveness) in self.liveness.iter_mut().enumerate() {
            let scene = Scene::new(cluster, index);
            liveness.recoveries.settle(scene, now.t, self.fault.as_ref(), findings);
            if cluster.is_disturbed() || scene.election.news.changed.is_some() {
                liveness.stable.settle(scene, now.t, findings);
                liveness.churn.settle(scene, &mut findings.judgement);
            }
        }
        cluster.next_instant();
        self.settled = now.t;
    }

    pub fn cluster(&self) -> &Cluster {
        &self.cluster
    }

    /// Those found so far, up to a hundred for each check.
    pub fn violations(&self) -> &[Violation] {
        &self.findings.judgement.violations
    }

    pub fn finish(mut self) -> Judgement {
        self.settle();
        let Self { cluster, mut findings, now, .. } = self;
        for (index, liveness) in self.liveness.iter_mut().enumerate() {
            liveness.recoveries.finish(Scene::new(&cluster, index), now.t, &mut findings);
            liveness.churn.finish(&mut findings.judgement);
        }
        for (index, safety) in self.safety.iter().enumerate() {
            safety.finish(Scene::new(&cluster, index), &mut findings);
        }
        findings.linearizable(self.operations.finish(), self.client_times.any_written());
        self.client_times.finish(&mut findings.judgement);
        if !self.ended {
            findings.doubt("the history has no `end`: the trial was cut short".to_owned());
        }
        Judgement { startup: cluster.election(0).first_led, length: now.t, ..findings.finish() }
    }

    fn apply(&mut self, place: Place, event: &Event) -> Result<(), Malformed> {
        match event {
            Event::Start(_) => return Err(Malformed::SecondStart),
            Event::Status(status) => {
                status.since.map_or(Ok(()), |since| in_order(since, place.t))?;
                let index = self.enrol(status.group.as_deref())?;
                let sighting = self.cluster.status(place, index, status)?;
                let scene = Scene::new(&self.cluster, index);
                self.safety[index].status(scene, &sighting, &mut self.findings);
                if let Some(liveness) = self.liveness.get_mut(index) {
                    liveness.churn.status(scene, &sighting);
                }
            }
            Event::Vote(vote) => {
                let node = self.cluster.node(&vote.node)?;
                let index = self.enrol(vote.group.as_deref())?;
                let scene = Scene::new(&self.cluster, index);
                self.safety[index].one_vote.vote(scene, place, node, vote, &mut self.findings);
            }
            Event::Act(act) => {
                let node = self.cluster.node(&act.node)?;
                let index = self.enrol(act.group.as_deref())?;
                let scene = Scene::new(&self.cluster, index);
                self.safety[index].acts.act(scene, place, node, act, &mut self.findings);
            }
            Event::Process(process) => {
                let node = self.cluster.end_point(&process.node)?;
                no_crash::process(&self.cluster, place, node, process, &mut self.findings);
                self.cluster.process(place, node, process);
            }
            Event::Network { cut, degraded } => self.cluster.network(place, cut, degraded)?,
            Event::Clock { node, off } => self.cluster.clock(place, node, *off)?,
            Event::Stall { since } => self.stall(place, *since)?,
            Event::Fault { name } => {
                self.fault = Some(name.clone());
                self.findings.judgement.faults += 1;
            }
            Event::Error { message } => self.findings.doubt(message.clone()),
            Event::End => self.ended = true,
            Event::Op(op) if self.findings.judges(Check::Linearizable) => {
                self.operations.push(place.line, place.t, op);
            }
            Event::Step { .. } => {
                self.findings.judgement.steps += 1;
                self.liveness.iter_mut().for_each(|it| it.churn.step());
            }
            Event::Op(_) | Event::Unknown => {}
        }
        Ok(())
    }

    fn enrol(&mut self, group: Option<&str>) -> Result<usize, Malformed> {
        let index = self.cluster.enrol(group)?;
        if index >= self.safety.len() {
            self.safety.resize_with(index + 1, Safety::default);
        }
        Ok(index)
    }

    fn stall(&mut self, place: Place, since: Micros) -> Result<(), Malformed> {
        in_order(since, place.t)?;
        self.cluster.disturb(place);
        self.findings.judgement.stalls += 1;
        self.stalled_since = Some(self.stalled_since.map_or(since, |other| other.min(since)));
        for liveness in &mut self.liveness {
            liveness.recoveries.stall(since);
        }
        if since < self.settled {
            BoundedRecovery::pardon(since, &mut self.findings);
            Recoveries::spoil(since, &mut self.findings);
        }
        Ok(())
    }
}

fn in_order(since: Micros, t: Micros) -> Result<(), Malformed> {
    if since > t {
        return Err(Malformed::SinceAfterT { since, t });
    }
    Ok(())
}
