//! What a protocol looks like from outside: inputs go in, effects come out.

use std::ops::Add;
use std::time::Duration;

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

/// A reading of one process's monotonic clock. It means nothing to any other process.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Time(pub Duration);

impl Add<Duration> for Time {
    type Output = Time;

    fn add(self, span: Duration) -> Time {
        Time(self.0.saturating_add(span))
    }
}

/// A process's place in the cluster's roster.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Peer(pub usize);

/// The connection that a request came in on.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Client(pub u64);

/// A protocol without I/O.
///
/// The driver calls `handle` for each input, and with `Input::Timer` once `deadline` has come.
/// Then it carries out the effects, before it waits again.
pub trait Machine: Sized {
    type Record: Serialize + DeserializeOwned;
    type Report: Serialize;
    type Message: Serialize + DeserializeOwned;
    type Request: DeserializeOwned;
    type Answer: Serialize;

    fn handle(&mut self, now: Time, input: Input<Self>, effects: &mut Effects<Self>);

    fn deadline(&self) -> Time;
}

pub enum Input<M: Machine> {
    Timer,
    Message(Peer, M::Message),
    Request(Client, M::Request),
}

/// Work for the driver, to be done in the order of the fields: nothing is said before it is
/// durable, and nothing is sent before it is reported. Messages may be lost.
pub struct Effects<M: Machine> {
    /// Whether `records` replace the journal rather than extend it.
    pub rewrite: bool,
    pub records: Vec<M::Record>,
    pub reports: Vec<M::Report>,
    pub messages: Vec<(Peer, M::Message)>,
    pub answers: Vec<(Client, M::Answer)>,
}

impl<M: Machine> Default for Effects<M> {
    fn default() -> Self {
        Effects {
            rewrite: false,
            records: Vec::new(),
            reports: Vec::new(),
            messages: Vec::new(),
            answers: Vec::new(),
        }
    }
}
