//! What `usurp doctor` says: what was seen, and the likely cause of what was not.

use usurp_checker::{Check, Event, Verdict};

use super::text::{counted, message, one_line};
use crate::observe::{BUFFERED, ObserverTally, Tally};
use crate::run::doctor::Examination;
use crate::target::{Reading, Stream};

const OUR_ROLES: [&str; 3] = ["leader", "follower", "candidate"];
const MAX_STORY_LINES: usize = 40;

pub fn diagnose(seen: &Examination) -> (String, Verdict) {
    let (plan, judgement, tally) = (&seen.plan, &seen.outcome.judgement, &seen.outcome.tally);
    let mut lines =
        vec![format!("{}, {}", plan.name(), counted(plan.nodes as u64, "node")), String::new()];
    for (reading, observer) in plan.readings.iter().zip(&tally.observers) {
        lines.extend(observer_lines(reading, observer));
    }
    lines.push(String::new());
    lines.extend(story(seen).take(MAX_STORY_LINES));
    let mut text: String = lines.iter().map(|line| one_line(line) + "\n").collect();

    let mut problems: Vec<String> =
        judgement.violations.iter().map(|it| format!("{}: {}", it.check, it.message)).collect();
    problems.extend(judgement.inconclusive_reasons.iter().cloned());
    let idle = judgement.evidence.iter().filter(|(check, count)| {
        **count == 0 && !check.is_default() && judgement.startup.is_some()
    });
    problems.extend(idle.map(|(check, _)| {
        format!("{check} is on, but saw no evidence: it needs {}", evidence_for(*check))
    }));
    let verdict = judgement.verdict().max(if problems.is_empty() {
        Verdict::Valid
    } else {
        Verdict::Inconclusive
    });
    text.extend(
        problems.iter().map(|problem| format!("\nProblem: {}\n", message(problem).trim_end())),
    );

    // A node that died explains the observers' silence by itself.
    let died = judgement.startup.is_none() && judgement.length < plan.times.startup.into();
    let causes = if died { Vec::new() } else { causes(seen, verdict) };
    let label = if verdict == Verdict::Valid { "Note" } else { "Likely cause" };
    text.extend(causes.iter().map(|cause| format!("\n{label}: {}\n", one_line(cause))));
    if verdict == Verdict::Valid {
        text += "\nThe target works. Next, run it with --workload mixed.\n";
    }
    (text, verdict)
}

fn observer_lines(reading: &Reading, tally: &ObserverTally) -> Vec<String> {
    let offered = counted(tally.offered, if reading.poll.is_some() { "answer" } else { "line" });
    let mut lines = vec![format!("{reading}"), format!("  matched {} of {offered}", tally.matched)];
    lines.extend(tally.roles.iter().map(|(role, text)| format!("  {role:<10} from  {text}")));
    match (&tally.first_match, &tally.first_miss) {
        (Some(text), _) if tally.roles.is_empty() => lines.push(format!("  such as  {text}")),
        (None, Some(text)) => lines.push(format!("  the first was  {text}")),
        _ => {}
    }
    lines
}

fn story(seen: &Examination) -> impl Iterator<Item = String> {
    let mut last = None;
    seen.history.iter().filter_map(move |record| {
        let what = match &record.event {
            Event::Step { text, nodes } if !text.ends_with(": all") => {
                format!("{text} ({})", nodes.join(", "))
            }
            Event::Step { text, .. } => text.clone(),
            Event::Status(status) if status.leads() && status.group.is_none() => {
                let term = status.term.map(|term| format!(" term {term}")).unwrap_or_default();
                let what = format!("{} leads{term}", status.node);
                (last.replace(what.clone()).as_ref() != Some(&what)).then_some(what)?
            }
            _ => return None,
        };
        Some(format!("{:>10}  {what}", record.t.to_string()))
    })
}

fn evidence_for(check: Check) -> &'static str {
    match check {
        Check::ExclusiveLeadership => "a `poll` observer",
        Check::OneVotePerTerm => "an observer that reads `vote`, with ids that map to nodes",
        Check::NoStaleAct => "nodes that write their acts to `{{ sink }}`",
        _ => "observers that read terms",
    }
}

fn causes(seen: &Examination, verdict: Verdict) -> Vec<String> {
    let (plan, tally) = (&seen.plan, &seen.outcome.tally);
    let mut causes = Vec::new();
    let words: Vec<&str> =
        tally.observers.iter().flat_map(|it| it.roles.keys()).map(String::as_str).collect();
    let foreign: Vec<&str> =
        words.iter().copied().filter(|word| !OUR_ROLES.contains(word)).collect();
    if !words.contains(&"leader") && !foreign.is_empty() {
        let words = foreign.join(", ");
        causes.push(format!("role words are unmapped. The nodes said: {words}. Name the one that means leader, as in `roles: {{ WORD: leader }}`"));
    }
    if verdict != Verdict::Valid && is_buffered(&plan.readings, tally) {
        causes.push(BUFFERED.to_owned());
    }
    for (reading, observer) in
        plan.readings.iter().zip(&tally.observers).filter(|(_, it)| it.matched == 0)
    {
        causes.push(match (&reading.poll, &observer.failure, observer.offered) {
            (Some(_), Some(why), 0) => format!("`{reading}` got no answer: {why}. Does the node listen on that `listen` address?"),
            (Some(_), ..) => format!("no answer matched `{reading}`. Compare its `json` or `pattern` with the answer shown above"),
            (None, _, 0) if tally.stdout_lines + tally.stderr_lines > 0 => {
                format!("no line matched `{reading}`, because the nodes wrote nothing to the stream that it reads, only to the other")
            }
            (None, _, 0) => continue,
            (None, ..) => format!("no line matched `{reading}`. Compare it with the lines shown above"),
        });
    }
    if !tally.unknown_ids.is_empty() && verdict != Verdict::Valid {
        let ids = Vec::from_iter(tally.unknown_ids.iter().map(String::as_str)).join(", ");
        causes.push(format!(
            "some ids belong to no node: {ids}. Give the target an `id`, or read one as a field"
        ));
    }
    if causes.is_empty()
        && seen.outcome.judgement.violations.iter().any(|it| it.check == Check::BoundedRecovery)
    {
        causes.push("`recovery_bound` is shorter than this system's failover, or too few nodes are left to elect".to_owned());
    }
    causes
}

fn is_buffered(readings: &[Reading], tally: &Tally) -> bool {
    let on_stdout = || {
        readings
            .iter()
            .zip(&tally.observers)
            .filter(|(it, _)| it.poll.is_none() && it.stream != Some(Stream::Stderr))
    };
    let silent = tally.stdout_lines == 0 && on_stdout().all(|(_, observer)| observer.matched == 0);
    on_stdout().next().is_some() && (silent || tally.stdout_in_blocks)
}
