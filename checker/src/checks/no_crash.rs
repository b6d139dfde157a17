//! `no-crash`: nothing exits unasked.

use crate::cluster::{Cluster, Place};
use crate::event::{Process, ProcessState};
use crate::findings::{Charge, Findings};
use crate::{Check, EndPoint};

const CHECK: Check = Check::NoCrash;

/// `cluster` is as it was before the event.
pub(crate) fn process(
    cluster: &Cluster,
    place: Place,
    node: EndPoint,
    event: &Process,
    findings: &mut Findings,
) {
    // Each life could end in a crash, even one that ends before it is seen to begin.
    if cluster.is_down(node) && matches!(event.state, ProcessState::Running | ProcessState::Crashed)
    {
        findings.witness(CHECK);
    }
    if event.state != ProcessState::Crashed {
        return;
    }
    findings.accuse(CHECK, cluster, || {
        let name = cluster.name(node);
        let part = event.part.as_ref().map(|part| format!("'s {part}")).unwrap_or_default();
        let how = event.detail.as_ref().map(|how| format!(" ({how})")).unwrap_or_default();
        Charge {
            t: place.t,
            nodes: vec![node],
            lines: vec![place.line],
            message: format!("{name}{part} exited unasked{how}: see the end of {name}'s log"),
        }
    });
}
