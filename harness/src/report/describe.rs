//! A history's events, in words.

use std::collections::BTreeMap;

use usurp_checker::event::{Function, Op, Phase, Process, ProcessState, Status};
use usurp_checker::{Event, Name, Term};

pub fn event(event: &Event) -> String {
    match event {
        Event::Start(start) => format!("the trial starts with {}", start.nodes.join(", ")),
        Event::Process(change) => process(change),
        Event::Status(report) => status(report),
        Event::Vote(vote) => {
            let context = in_term(Some(vote.term), &vote.group);
            format!("{} votes for {}{context}", vote.node, vote.candidate)
        }
        Event::Act(act) => {
            let context = in_term(act.term, &act.group);
            let token = phrase(" with token", act.token);
            format!("{} acts as leader{context}{token}", act.node)
        }
        Event::Op(op) => format!("client {}: {}", op.client, operation(op)),
        Event::Fault { name } => format!("FAULT {name}"),
        Event::Step { text, nodes } if nodes.is_empty() => format!("step: {text}"),
        Event::Step { text, nodes } => format!("step: {text} ({})", nodes.join(", ")),
        Event::Network { cut, degraded } => network(cut, degraded),
        Event::Clock { node, off: true } => format!("the clock of {node} is set off"),
        Event::Clock { node, off: false } => format!("the clock of {node} is put right"),
        Event::Stall { since } => format!("the host has not run usurp since {since}"),
        Event::Error { message } => format!("ERROR {message}"),
        Event::End => "the trial ends".into(),
        Event::Unknown => "an event that this release does not know".into(),
    }
}

/// " in term 3", or nothing.
fn phrase(lead: &str, value: Option<impl std::fmt::Display>) -> String {
    value.map_or(String::new(), |value| format!("{lead} {value}"))
}

fn in_term(term: Option<Term>, group: &Option<Name>) -> String {
    phrase(" in term", term) + &phrase(" of", group.as_ref())
}

pub fn process_state(state: ProcessState) -> &'static str {
    match state {
        ProcessState::Running => "running",
        ProcessState::Paused => "paused",
        ProcessState::Stopping => "stopping",
        ProcessState::Killed => "killed",
        ProcessState::Crashed => "crashed",
        ProcessState::Exited => "exited",
    }
}

fn process(process: &Process) -> String {
    let part = phrase("'s", process.part.as_ref());
    let detail = phrase(",", process.detail.as_ref());
    let state = process_state(process.state);
    format!("{}{part}: {state}{detail}", process.node)
}

fn status(status: &Status) -> String {
    format!(
        "{} is {}{}{}{}",
        status.node,
        status.role,
        in_term(status.term, &status.group),
        phrase(", led by", status.leader.as_ref().filter(|l| **l != status.node)),
        phrase(", asked at", status.since),
    )
}

pub fn operation(op: &Op) -> String {
    let show = |value: Option<i64>| value.map_or("nothing".into(), |value| value.to_string());
    let (key, value) = (&op.key, show(op.value));
    let call = match op.function {
        Function::Read if op.phase == Phase::Ok => format!("read {key} = {value}"),
        Function::Read => format!("read {key}"),
        Function::Write => format!("write {key} = {value}"),
        Function::Cas => format!("cas {key} from {} to {value}", show(op.expect)),
    };
    format!("{call}{} {}", phrase(" on", op.node.as_ref()), phase(op.phase))
}

fn phase(phase: Phase) -> &'static str {
    match phase {
        Phase::Invoke => "begins",
        Phase::Ok => "succeeds",
        Phase::Failed => "fails",
        Phase::Unknown => "may or may not take effect",
    }
}

fn network(cut: &[[Name; 2]], degraded: &[[Name; 2]]) -> String {
    let parts = [links("cut", cut), links("degraded", degraded)].concat();
    match parts.is_empty() {
        true => "the network is whole".into(),
        false => parts.join("; "),
    }
}

/// Senders that lack the same receivers are named together, and so are the two directions.
fn links(state: &str, links: &[[Name; 2]]) -> Vec<String> {
    let mut receivers = BTreeMap::<&str, Vec<&str>>::new();
    for [from, to] in links {
        receivers.entry(from).or_default().push(to);
    }
    let mut senders = BTreeMap::<Vec<&str>, Vec<&str>>::new();
    for (from, mut to) in receivers {
        to.sort_unstable();
        senders.entry(to).or_default().push(from);
    }
    let groups = senders.iter().filter_map(|(to, from)| {
        let mutual = senders.get(from) == Some(to);
        let arrow = if mutual { "<->" } else { "->" };
        (!mutual || (from.len(), from) < (to.len(), to))
            .then(|| format!("{state} {} {arrow} {}", from.join(" "), to.join(" ")))
    });
    groups.collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_partition_is_told_by_its_sides() {
        let cut = [["a", "b"], ["a", "c"], ["c", "a"], ["b", "a"]].map(|l| l.map(Name::from));
        assert_eq!(network(&cut, &[]), "cut a <-> b c");
        assert_eq!(network(&[], &cut[..2]), "degraded a -> b c");
    }
}
