//! Judges a trial's history: a streaming fold with no clock and no I/O of its own.

pub mod event;
mod judgement;
mod units;

pub use event::{Event, Record};
pub use judgement::{Check, Judgement, Recovery, RecoveryEnd, Verdict, Violation};
pub use units::{EndPoint, EndPoints, Micros, Name, Term};
