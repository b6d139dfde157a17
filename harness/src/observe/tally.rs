//! What the observers saw and missed, for saying why a target does not work.

use std::collections::{BTreeMap, BTreeSet};

/// Nodes choose the words that are collected, so the collections are capped.
const MAX_WORDS: usize = 20;

#[derive(Clone, Debug, Default)]
pub struct Tally {
    /// In the target's order.
    pub observers: Vec<ObserverTally>,
    pub stdout_lines: u64,
    pub stderr_lines: u64,
    /// Whether standard output came in blocks that ended in the middle of a line.
    pub stdout_in_blocks: bool,
    /// Names for a leader or a candidate that belong to no known node.
    pub unknown_ids: BTreeSet<String>,
}

#[derive(Clone, Debug, Default)]
pub struct ObserverTally {
    /// Lines or answers.
    pub offered: u64,
    pub matched: u64,
    /// Each role that it reported, after mapping, with the text that first did.
    pub roles: BTreeMap<String, String>,
    pub first_match: Option<String>,
    pub first_miss: Option<String>,
    /// Why the latest poll that got no answer did not.
    pub failure: Option<String>,
}

impl Tally {
    pub fn unknown_id(&mut self, id: &str) {
        if self.unknown_ids.len() < MAX_WORDS {
            self.unknown_ids.insert(excerpt(id));
        }
    }
}

impl ObserverTally {
    pub fn offer(&mut self, text: &str, matched: bool) {
        self.offered += 1;
        self.matched += u64::from(matched);
        let first = if matched { &mut self.first_match } else { &mut self.first_miss };
        first.get_or_insert_with(|| excerpt(text));
    }

    pub fn role(&mut self, role: &str, text: &str) {
        if self.roles.len() < MAX_WORDS && !self.roles.contains_key(role) {
            self.roles.insert(excerpt(role), excerpt(text));
        }
    }
}

fn excerpt(text: &str) -> String {
    format!("{:.160}", text.trim())
}
