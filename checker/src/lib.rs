//! Judges a trial's history: a streaming fold with no clock and no I/O of its own.
//!
//! A running trial feeds a [`Checker`] and reads its [`Cluster`]; [`history::judge`] feeds one
//! from a saved file. Both end in the same [`Judgement`].

mod checker;
mod checks;
mod churn;
mod client_times;
mod cluster;
pub mod event;
mod findings;
pub mod history;
mod jepsen;
mod judgement;
pub mod linearizable;
mod malformed;
mod recoveries;
mod term_map;
mod units;

pub use checker::Checker;
pub use cluster::{Belief, Cluster, Reign};
pub use event::{Event, Quorum, Record, Start, Terms};
pub use judgement::{Check, Judgement, Recovery, RecoveryEnd, Verdict, Violation};
pub use malformed::Malformed;
pub use units::{EndPoint, EndPoints, Micros, Name, Term};
