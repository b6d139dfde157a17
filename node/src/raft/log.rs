//! The log: the entries that follow the latest snapshot.

use serde::{Deserialize, Serialize};

use super::registers::{Operation, Registers};

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Term(pub u64);

impl Term {
    pub fn next(self) -> Term {
        Term(self.0 + 1)
    }
}

/// A place in a log. Of two logs, the fresher is the one whose last position is greater.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Position {
    pub term: Term,
    pub index: u64,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Entry {
    pub term: Term,
    /// `None` in the entry with which a leader opens its term.
    pub operation: Option<Operation>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Snapshot {
    pub last: Position,
    pub registers: Registers,
}

#[derive(Default)]
pub struct Log {
    /// The last entry that the snapshot covers.
    pub base: Position,
    entries: Vec<Entry>,
}

impl Log {
    pub fn last(&self) -> Position {
        Position {
            term: self.entries.last().map_or(self.base.term, |e| e.term),
            index: self.base.index + self.entries.len() as u64,
        }
    }

    /// `None` past the end, and before the base.
    pub fn position(&self, index: u64) -> Option<Position> {
        let term = match index.checked_sub(self.base.index)? {
            0 => self.base.term,
            offset => self.entries.get(offset as usize - 1)?.term,
        };
        Some(Position { term, index })
    }

    pub fn holds(&self, position: Position) -> bool {
        self.position(position.index) == Some(position)
    }

    pub fn after(&self, index: u64) -> &[Entry] {
        let offset = index.saturating_sub(self.base.index);
        self.entries.get(offset as usize..).unwrap_or_default()
    }

    pub fn replace_after(&mut self, index: u64, entries: &[Entry]) {
        let kept = index.saturating_sub(self.base.index);
        self.entries.truncate(kept as usize);
        self.entries.extend_from_slice(entries);
    }

    /// Drops what a snapshot ending at `base` covers, and the rest too if it disagrees.
    pub fn rebase(&mut self, base: Position) {
        self.entries = if self.holds(base) { self.after(base.index).to_vec() } else { Vec::new() };
        self.base = base;
    }
}
