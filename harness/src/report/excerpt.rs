//! What happened around one moment of a trial: its history and its logs, interleaved.

use std::collections::{BTreeSet, VecDeque};
use std::path::Path;

use anyhow::{Context, Result};
use serde::Serialize;
use usurp_checker::{Event, Micros};

use super::describe;
use super::judge::records;
use super::text::one_line;
use crate::results::files;

/// How many lines are kept before and after each line of interest.
const HISTORY_CONTEXT: (usize, usize) = (20, 6);
const LOG_CONTEXT: (usize, usize) = (6, 2);
const MOST_PROOFS: usize = 12;

#[derive(Debug, Serialize)]
pub struct Entry {
    pub t: Micros,
    /// "line 88" of the history, or "n1.log".
    pub source: String,
    pub text: String,
    pub kind: Kind,
    /// Lines of its source were left out just before it.
    pub after_gap: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum Kind {
    Proof,
    Fault,
    Event,
    Log,
}

/// The lines around `at`, and around each of the history's lines in `proof`.
pub fn excerpt(trial: &Path, at: Micros, proof: &[u64]) -> Result<Vec<Entry>> {
    let mut entries = history(trial, at, &proof[..proof.len().min(MOST_PROOFS)]);
    let proofs = entries.iter().filter(|entry| entry.kind == Kind::Proof);
    let moments: BTreeSet<_> = proofs.map(|entry| entry.t).chain([at]).collect();
    for path in files::logs(trial)? {
        let lines = log(&path, moments.clone());
        entries.extend(lines.with_context(|| format!("cannot read {}", path.display()))?);
    }
    // A quiet node's last words may be from long before anything here.
    let first = entries.first().filter(|entry| entry.kind != Kind::Log).map(|entry| entry.t);
    entries.retain(|entry| Some(entry.t) >= first);
    // A log line comes before the status that was read from it.
    entries.sort_by_key(|entry| (entry.t, entry.kind != Kind::Log));
    Ok(entries)
}

fn history(trial: &Path, at: Micros, proof: &[u64]) -> Vec<Entry> {
    let mut context = Surroundings::new(HISTORY_CONTEXT);
    let mut pending = Some(at);
    for (line, record) in records(trial) {
        let proves = proof.contains(&line);
        if pending.take_if(|at| record.t >= *at).is_some() || proves {
            context.mark();
        }
        // These come so thick and fast that they would crowd out the rest.
        if proves || !matches!(record.event, Event::Op(_) | Event::Act(_)) {
            context.push((line, record));
        }
    }
    if pending.is_some() {
        context.mark();
    }
    let entries = context.finish().map(|((line, record), after_gap)| Entry {
        t: record.t,
        source: format!("line {line}"),
        text: one_line(&describe::event(&record.event)),
        kind: match record.event {
            _ if proof.contains(&line) => Kind::Proof,
            Event::Status(_) | Event::Vote(_) | Event::Start(_) | Event::End => Kind::Event,
            _ => Kind::Fault,
        },
        after_gap,
    });
    entries.collect()
}

fn log(path: &Path, mut moments: BTreeSet<Micros>) -> Result<Vec<Entry>> {
    let mut context = Surroundings::new(LOG_CONTEXT);
    let mut t = Micros(0);
    for line in files::lines(path)? {
        let line = line?;
        let line = String::from_utf8_lossy(&line);
        let stamped = line.trim_start().split_once(' ');
        let text;
        (t, text) = stamped
            .and_then(|(stamp, text)| Some((Micros(stamp.parse().ok()?), text)))
            .unwrap_or((t, &line));
        while moments.first().is_some_and(|moment| t > *moment) {
            moments.pop_first();
            context.mark();
        }
        context.push((t, text.to_owned()));
        if moments.is_empty() && context.owed == 0 {
            break;
        }
    }
    if !moments.is_empty() {
        context.mark();
    }
    let source = one_line(&path.file_name().unwrap_or_default().to_string_lossy());
    let entries = context.finish().map(|((t, text), _)| Entry {
        t,
        source: source.clone(),
        text: one_line(text.trim_end()),
        kind: Kind::Log,
        after_gap: false,
    });
    Ok(entries.collect())
}

/// Keeps the items of a stream that are near a mark, as `grep -C` does.
struct Surroundings<T> {
    reach: (usize, usize),
    seen: u64,
    recent: VecDeque<(u64, T)>,
    kept: Vec<(u64, T)>,
    owed: usize,
}

impl<T> Surroundings<T> {
    fn new(reach: (usize, usize)) -> Self {
        Self { reach, seen: 0, recent: VecDeque::new(), kept: Vec::new(), owed: 0 }
    }

    /// Marks the place before the next item.
    fn mark(&mut self) {
        self.kept.extend(self.recent.drain(..));
        self.owed = self.reach.1;
    }

    fn push(&mut self, item: T) {
        self.seen += 1;
        if self.owed > 0 {
            self.owed -= 1;
            return self.kept.push((self.seen, item));
        }
        if self.recent.len() == self.reach.0 {
            self.recent.pop_front();
        }
        self.recent.push_back((self.seen, item));
    }

    /// Each item that was kept, and whether the one before it was not.
    fn finish(self) -> impl Iterator<Item = (T, bool)> {
        let mut last = 0;
        let kept = self.kept.into_iter();
        kept.map(move |(place, item)| (item, std::mem::replace(&mut last, place) + 1 != place))
    }
}
