//! Measures the stretches in which one election is due and unled.

use crate::findings::{Findings, Scene};
use crate::{Check, Micros, Name, Recovery, RecoveryEnd};

#[derive(Debug)]
struct Open {
    fault: Option<Name>,
    opened: Micros,
    detection: Option<Micros>,
    /// When the first stall within it began.
    stalled: Option<Micros>,
}

#[derive(Debug, Default)]
pub(crate) struct Recoveries {
    open: Option<Open>,
}

impl Recoveries {
    pub fn settle(
        &mut self,
        scene: Scene,
        now: Micros,
        fault: Option<&Name>,
        findings: &mut Findings,
    ) {
        let Scene { cluster, election } = scene;
        if election.waiting.is_some() && self.open.is_none() {
            findings.witness(Check::BoundedRecovery);
            self.open =
                Some(Open { fault: fault.cloned(), opened: now, detection: None, stalled: None });
        }
        let Some(open) = &mut self.open else { return };
        if election.news.candidate {
            open.detection.get_or_insert(now - open.opened);
        }
        if election.waiting.is_some() {
            return;
        }
        match election.leader.filter(|_| cluster.owes_leader(election) && open.stalled.is_none()) {
            None => self.close(scene, now, RecoveryEnd::Unfinished, findings),
            // A repair brought back a leader that never stopped claiming: nothing was elected.
            Some(old) if cluster.is_disturbed() && election.claim_began(old) < now => {
                self.open = None
            }
            Some(_) => self.close(scene, now, RecoveryEnd::Led, findings),
        }
    }

    pub fn stall(&mut self, since: Micros) {
        if let Some(open) = &mut self.open {
            open.stalled = Some(open.stalled.map_or(since, |earlier| earlier.min(since)));
        }
    }

    /// For a stall that reaches back over recoveries that had seemed to be over.
    pub fn spoil(stalled_since: Micros, findings: &mut Findings) {
        for recovery in &mut findings.judgement.recoveries {
            if recovery.opened + recovery.length > stalled_since {
                cut_short(recovery, stalled_since);
            }
        }
    }

    pub fn finish(&mut self, scene: Scene, now: Micros, findings: &mut Findings) {
        if scene.election.first_led.is_none() {
            findings.doubt(format!("{} never had a leader", scene.subject()));
        }
        // A trial with a violation is ended early on purpose, and its verdict is not in doubt.
        let decided = !findings.judgement.violations.is_empty();
        if let Some(Open { opened, .. }) = self.open.as_ref().filter(|_| !decided) {
            findings.doubt(format!(
                "the history ends while {} has been without a leader for {}",
                scene.subject(),
                now - *opened,
            ));
        }
        self.close(scene, now, RecoveryEnd::Unfinished, findings);
    }

    fn close(&mut self, scene: Scene, now: Micros, end: RecoveryEnd, findings: &mut Findings) {
        let Some(Open { fault, opened, detection, stalled }) = self.open.take() else {
            return;
        };
        let group = scene.election.group.clone();
        let mut recovery = Recovery { fault, group, opened, length: now - opened, detection, end };
        if let Some(since) = stalled {
            cut_short(&mut recovery, since);
        }
        findings.judgement.recoveries.push(recovery);
    }
}

/// Of a recovery that holds a stall, only the time before the stall is known to be the cluster's.
fn cut_short(recovery: &mut Recovery, stalled_since: Micros) {
    recovery.end = RecoveryEnd::Unfinished;
    recovery.length = stalled_since - recovery.opened;
    recovery.detection = recovery.detection.filter(|&detection| detection <= recovery.length);
}
