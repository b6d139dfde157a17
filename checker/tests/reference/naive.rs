//! The rules, read literally: safety compares every pair of events, and recovery is read off a
//! table of every instant. It shares nothing with the fold but the types of events.

use std::collections::BTreeSet;

use usurp_checker::event::{Act, ProcessState, Start, Terms};
use usurp_checker::{Check, Event, Micros, Name, Record, Term, Verdict};

use crate::state::{Said, State, statuses};

/// The group, when it opened, its length, its fault, and whether a status ended it.
type Recovery = (Option<Name>, Micros, Micros, Option<Name>, bool);

#[derive(Debug, PartialEq)]
pub struct Outcome {
    pub verdict: Verdict,
    pub failed: BTreeSet<Check>,
    pub recoveries: Vec<Recovery>,
    pub startup: Option<Micros>,
}

pub fn judge(start: &Start, records: &[Record]) -> Outcome {
    let listed = |check: &Check| start.checks.iter().any(|name| name == check.name());
    let has = |wanted: fn(&Event) -> bool| records.iter().any(|record| wanted(&record.event));
    let crashed =
        has(|event| matches!(event, Event::Process(it) if it.state == ProcessState::Crashed));
    let mut broken = vec![(Check::NoCrash, crashed), (Check::OneVotePerTerm, voted_twice(records))];
    let mut doubtful =
        !has(|event| *event == Event::End) || has(|event| matches!(event, Event::Error { .. }));
    let (mut recoveries, mut startup) = (Vec::new(), None);

    for group in [None, Some("g1".into())] {
        let said = statuses(start, records, &group);
        let acts = acts(records, &group, &said);
        broken.extend([
            (Check::OneLeaderPerTerm, start.terms == Terms::Reported && two_leaders(start, &said)),
            (Check::ExclusiveLeadership, stale_answer(&said)),
            (Check::TermsNeverFall, term_fell(&said)),
            (Check::NoStaleAct, stale_act(&acts)),
        ]);
        doubtful |= listed(&Check::NoStaleAct)
            && acts.iter().any(|(act, _)| {
                act.term.or(act.token).is_none()
                    && last_led(&said, &act.node, records.len()).is_none()
            });
        if group.as_ref().is_none_or(|group| start.recovery_groups.contains(group)) {
            let table = instants(start, records, &said);
            broken.push((Check::BoundedRecovery, overdue(start, records, &table)));
            broken.push((Check::StableLeadership, unstable(&table)));
            recoveries.extend(stretches(records, &group, &table));
            let first_led = table.iter().find(|instant| instant.led).map(|instant| instant.t);
            doubtful |= first_led.is_none() || table.last().is_some_and(Instant::waits);
            startup = if group.is_none() { first_led } else { startup };
        }
    }

    let failed: BTreeSet<_> =
        broken.into_iter().filter(|it| it.1).map(|it| it.0).filter(listed).collect();
    let verdict = match (failed.is_empty(), doubtful) {
        (false, _) => Verdict::Invalid,
        (true, true) => Verdict::Inconclusive,
        (true, false) => Verdict::Valid,
    };
    Outcome { verdict, failed, recoveries, startup }
}

/// Whether any item and a later one are `guilty` together.
fn any_pair<T>(items: &[T], guilty: impl Fn(&T, &T) -> bool) -> bool {
    (0..items.len())
        .any(|later| items[..later].iter().any(|earlier| guilty(earlier, &items[later])))
}

fn two_leaders(start: &Start, said: &[Said]) -> bool {
    said.iter().filter(|it| it.term.is_some()).any(|one| {
        let led =
            |node: &&Name| said.iter().any(|it| it.term == one.term && it.shows_leading(node));
        start.nodes.iter().filter(led).count() > 1
    })
}

fn stale_answer(said: &[Said]) -> bool {
    any_pair(said, |news, answer| {
        let claims_less = answer.status.leads() && answer.term.is_some() && answer.term < news.term;
        news.shows_a_leader() && claims_less && answer.status.since > Some(news.t)
    })
}

fn term_fell(said: &[Said]) -> bool {
    let stated: Vec<_> =
        said.iter().filter(|it| !it.late && it.status.term.is_some()).map(|it| it.status).collect();
    any_pair(&stated, |a, b| {
        a.node == b.node && a.since.is_some() == b.since.is_some() && b.term < a.term
    })
}

fn voted_twice(records: &[Record]) -> bool {
    any_pair(records, |a, b| match (&a.event, &b.event) {
        (Event::Vote(a), Event::Vote(b)) => {
            (&a.node, a.term, &a.group) == (&b.node, b.term, &b.group) && a.candidate != b.candidate
        }
        _ => false,
    })
}

fn last_led(said: &[Said], node: &Name, before: usize) -> Option<Term> {
    said.iter()
        .filter(|it| it.index < before && !it.late && it.shows_leading(node))
        .filter_map(|it| it.term)
        .max()
}

/// Each act, with its term if the sink accepted it.
fn acts<'a>(
    records: &'a [Record],
    group: &Option<Name>,
    said: &[Said],
) -> Vec<(&'a Act, Option<Term>)> {
    let mut acts: Vec<(&Act, _)> = Vec::new();
    for (index, record) in records.iter().enumerate() {
        if let Event::Act(act) = &record.event
            && act.group == *group
        {
            let rejected = act.token.is_some() && acts.iter().any(|(it, _)| it.token > act.token);
            acts.push((act, act.term.or(last_led(said, &act.node, index)).filter(|_| !rejected)));
        }
    }
    acts
}

fn stale_act(acts: &[(&Act, Option<Term>)]) -> bool {
    any_pair(acts, |(a, a_term), (b, b_term)| {
        a.node != b.node
            && match b.token {
                Some(_) => a.token == b.token,
                None => b_term.is_some() && b_term <= a_term,
            }
    })
}

struct Instant {
    t: Micros,
    /// How many instants so far have begun a quiet spell.
    spell: usize,
    led: bool,
    due: bool,
    repaired: bool,
    new_terms: usize,
    fault: Option<Name>,
}

impl Instant {
    fn waits(&self) -> bool {
        self.due && !self.led
    }
}

fn instants(start: &Start, records: &[Record], said: &[Said]) -> Vec<Instant> {
    let mut table: Vec<Instant> = Vec::new();
    for events in records.chunk_by(|a, b| a.t == b.t) {
        let t = events[0].t;
        let past = &records[..records.partition_point(|record| record.t <= t)];
        let state = State::after(start, past, said);
        let leader = state.leader();
        let led_before = table.iter().any(|instant| instant.led);
        let disturbed = events.iter().any(|record| {
            matches!(
                record.event,
                Event::Process(_)
                    | Event::Network { .. }
                    | Event::Clock { .. }
                    | Event::Stall { .. }
            )
        });
        let led_terms = |keep: &dyn Fn(Micros) -> bool| {
            let reigns = said.iter().filter(|it| !it.late && it.shows_a_leader() && keep(it.t));
            reigns.map(|it| it.term).collect::<BTreeSet<_>>().len()
        };
        table.push(Instant {
            t,
            spell: table.last().map_or(0, |last| last.spell) + usize::from(disturbed),
            led: leader.is_some(),
            due: (led_before || leader.is_some()) && state.could_elect(),
            repaired: disturbed && leader.is_some_and(|node| state.claimed_before(node, t)),
            new_terms: if led_before {
                led_terms(&|seen| seen <= t) - led_terms(&|seen| seen < t)
            } else {
                0
            },
            fault: past.iter().rev().find_map(|record| match &record.event {
                Event::Fault { name } => Some(name.clone()),
                _ => None,
            }),
        });
    }
    table
}

/// When the earliest of the stalls that end after `t` began.
fn next_stall(records: &[Record], t: Micros) -> Option<Micros> {
    let since = |record: &Record| match record.event {
        Event::Stall { since } if record.t > t => Some(since),
        _ => None,
    };
    records.iter().filter_map(since).min()
}

fn overdue(start: &Start, records: &[Record], table: &[Instant]) -> bool {
    table.iter().enumerate().filter(|(_, from)| from.waits()).any(|(index, from)| {
        let over = table[index..].iter().find(|it| !it.waits() || it.spell != from.spell);
        let until = over.or(table.last()).unwrap().t;
        until.min(next_stall(records, from.t).unwrap_or(until)) - from.t > start.recovery_bound_us
    })
}

fn unstable(table: &[Instant]) -> bool {
    table
        .chunk_by(|a, b| a.spell == b.spell)
        .any(|spell| spell.iter().filter(|it| it.due).map(|it| it.new_terms).sum::<usize>() >= 5)
}

fn stretches(records: &[Record], group: &Option<Name>, table: &[Instant]) -> Vec<Recovery> {
    let mut found = Vec::new();
    for index in (1..table.len()).filter(|&index| table[index].waits() && !table[index - 1].waits())
    {
        let from = &table[index];
        let to = table[index..].iter().find(|it| !it.waits()).or(table.last()).unwrap();
        let stalled_while_open = records
            .iter()
            .any(|it| matches!(it.event, Event::Stall { .. }) && from.t < it.t && it.t <= to.t);
        let stall = next_stall(records, from.t).filter(|&since| since < to.t || stalled_while_open);
        // A stall that is written out of turn spoils a sample, but revives nothing that was dropped.
        if !stalled_while_open && to.due && to.repaired {
            continue;
        }
        let finished = stall.is_none() && to.due && to.led;
        found.push((
            group.clone(),
            from.t,
            stall.unwrap_or(to.t) - from.t,
            from.fault.clone(),
            finished,
        ));
    }
    found
}
