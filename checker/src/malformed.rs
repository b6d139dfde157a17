//! Events that are well-formed one by one, yet cannot belong to this history.

use crate::event::FORMAT;
use crate::{Cluster, EndPoints, Micros, Name};

#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum Malformed {
    #[error("the history has format {0}, and this release reads up to {FORMAT}: upgrade usurp")]
    NewerFormat(u32),
    #[error("`start` lists no nodes")]
    NoNodes,
    #[error("`start` lists {0} nodes and services; the limit is {max}", max = EndPoints::CAPACITY)]
    TooManyEndPoints(usize),
    #[error("more than {} groups; a `group` names an election, not a term", Cluster::MAX_GROUPS)]
    TooManyGroups,
    #[error("`start` lists {0:?} twice; give each node and service a name of its own")]
    DuplicateName(Name),
    #[error("a second `start`; a history holds one trial, so split the file here")]
    SecondStart,
    #[error("`t` goes back from {} to {}; events must be in order of `t`", .from.0, .to.0)]
    TimeGoesBack { from: Micros, to: Micros },
    #[error("`since` ({}) is after `t` ({}); it must be the earlier of the two", .since.0, .t.0)]
    SinceAfterT { since: Micros, t: Micros },
    #[error("{0:?} is not among the nodes that `start` lists")]
    UnknownNode(Name),
}
