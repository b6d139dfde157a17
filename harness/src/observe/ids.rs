//! What a system calls its nodes. A wrong guess here would make a second leader out of nothing.

use std::collections::HashMap;

use usurp_checker::{EndPoint, EndPoints};

#[derive(Default)]
pub struct Ids {
    claimants: HashMap<String, EndPoints>,
    introduced: EndPoints,
}

impl Ids {
    pub fn give(&mut self, id: String, node: EndPoint) {
        self.claimants.entry(id).or_default().insert(node);
    }

    /// Only a node's first id counts: one that is shutting down may give the word for "nobody".
    pub fn learn(&mut self, id: String, node: EndPoint) {
        if !self.introduced.contains(node) {
            self.introduced.insert(node);
            self.give(id, node);
        }
    }

    /// None for an id that no node has, or that several do.
    pub fn find(&self, id: &str) -> Option<EndPoint> {
        self.claimants.get(id).filter(|nodes| nodes.len() == 1)?.iter().next()
    }
}

/// Whether an id that is no node's is a usual way to say that there is no leader or vote.
pub fn means_nobody(id: &str) -> bool {
    let word = id.trim_matches(|c: char| !c.is_alphanumeric()).to_lowercase();
    let words = ["none", "null", "nil", "nobody", "unknown"];
    id == "-1" || word.chars().all(|c| c == '0') || words.contains(&word.as_str())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_placeholder_never_names_a_node() {
        let mut ids = Ids::default();
        for (id, node) in [("5b80", 0), ("0", 0), ("none", 1), ("none", 2)] {
            ids.learn(id.to_owned(), EndPoint(node));
        }
        assert_eq!(["5b80", "0", "none"].map(|id| ids.find(id)), [Some(EndPoint(0)), None, None]);
    }
}
