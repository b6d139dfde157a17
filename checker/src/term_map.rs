//! What must be remembered of every term.

use std::collections::BTreeMap;

use crate::Term;

/// Terms nearly always come in rising order and are asked for while they are the latest, so the end
/// of a list serves them in a fraction of the time and memory that a hash table takes.
#[derive(Clone, Debug)]
pub(crate) struct TermMap<V> {
    rising: Vec<(Term, V)>,
    stragglers: BTreeMap<Term, V>,
}

impl<V> Default for TermMap<V> {
    fn default() -> Self {
        Self { rising: Vec::new(), stragglers: BTreeMap::new() }
    }
}

impl<V> TermMap<V> {
    pub fn get(&self, term: Term) -> Option<&V> {
        match self.position(term) {
            Some(index) => Some(&self.rising[index].1),
            None => self.stragglers.get(&term),
        }
    }

    /// The value for `term`, which is `first()` if the term is new.
    pub fn get_or(&mut self, term: Term, first: impl FnOnce() -> V) -> &mut V {
        if self.rising.last().is_none_or(|&(last, _)| last < term) {
            return &mut self.rising.push_mut((term, first())).1;
        }
        match self.position(term) {
            Some(index) => &mut self.rising[index].1,
            None => self.stragglers.entry(term).or_insert_with(first),
        }
    }

    fn position(&self, term: Term) -> Option<usize> {
        let &(last, _) = self.rising.last()?;
        if term >= last {
            return (term == last).then(|| self.rising.len() - 1);
        }
        self.rising.binary_search_by_key(&term, |&(term, _)| term).ok()
    }
}
