//! Reigns for acts that name neither a term nor a token.
//!
//! Only the sink's order is a true one: a log line may be read before or after an act that followed
//! it. So the reigns are counted in the sink. Each time that a node acts again after another has,
//! it needs a win in its log that none of its earlier acts has used up.

use std::collections::HashMap;

use usurp_checker::{EndPoint, Name, Term};

type Contender = (EndPoint, Option<Name>);

#[derive(Default)]
pub struct ActReigns {
    records: HashMap<Contender, Record>,
    newest: HashMap<Option<Name>, Term>,
}

#[derive(Default)]
struct Record {
    wins: u64,
    /// The wins that were known when the sink was last empty: any act since is no older than they.
    wins_before: u64,
    /// The earliest win that its latest act can belong to.
    used: u64,
    reign: Option<Term>,
}

impl ActReigns {
    pub fn won(&mut self, node: EndPoint, group: &Option<Name>) {
        self.records.entry((node, group.clone())).or_default().wins += 1;
    }

    pub fn sink_is_empty(&mut self) {
        self.records.values_mut().for_each(|record| record.wins_before = record.wins);
    }

    /// None if the node has never logged a win, so that nothing can be concluded.
    pub fn number(&mut self, node: EndPoint, group: &Option<Name>) -> Option<Term> {
        let record = self.records.get_mut(&(node, group.clone()))?;
        let newest = self.newest.entry(group.clone()).or_default();
        if record.reign != Some(*newest) && record.used < record.wins {
            record.used += 1;
            *newest = Term(newest.0 + 1);
            record.reign = Some(*newest);
        }
        record.used = record.used.max(record.wins_before);
        record.reign
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// `A` is a win that is read, `a` an act, and `.` a moment when the sink is empty.
    fn reigns(story: &str) -> Vec<u64> {
        let mut reigns = ActReigns::default();
        let node = |letter: char| EndPoint(letter.to_ascii_lowercase() as usize - 'a' as usize);
        let mut numbers = Vec::new();
        for letter in story.chars() {
            match letter {
                '.' => reigns.sink_is_empty(),
                'A'..='Z' => reigns.won(node(letter), &None),
                _ => numbers.push(reigns.number(node(letter), &None).unwrap().0),
            }
        }
        numbers
    }

    #[test]
    fn acting_again_without_winning_again_keeps_the_old_reign() {
        assert_eq!(reigns("Aa.a.Bb.a.b"), [1, 1, 2, 1, 2]);
    }

    #[test]
    fn winning_again_is_a_new_reign_even_if_the_logs_are_read_early() {
        assert_eq!(reigns("Aa.Bb.Aa"), [1, 2, 3]);
        assert_eq!(reigns("Aa.ABaba"), [1, 1, 2, 3]);
    }

    #[test]
    fn a_win_that_was_acted_on_is_not_saved_for_later() {
        assert_eq!(reigns("Aa.A.a.Bb.a"), [1, 1, 2, 1]);
    }
}
