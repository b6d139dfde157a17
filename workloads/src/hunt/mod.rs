//! Rounds that are made up as a trial goes.
//!
//! A tactic knows only what every election has: a leader to lose, candidates, votes, and messages
//! that can be late. What it makes is a list of ordinary steps, which name nodes by role and count
//! time in elections, so a hunt's schedule replays and shrinks like any other.

mod ambush;
mod coverage;
mod script;
mod tactics;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

pub use coverage::Coverage;

use self::script::Script;
use crate::{Dice, Stage, Step};

/// A way to make up the steps of a round.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub enum Tactic {
    /// Take the leader away, and bring it back once it has a successor.
    Failover,
    /// Take the successor away too, and bring back those who missed its election.
    Succession,
    /// Stop everything for longer than a timeout, so that all stand at once.
    Blackout,
    /// Take the leader away, and divide those who could follow it.
    Split,
    /// Stop one process of a node, and make that node the only link between the others.
    HalfDead,
    /// Leave the network partly connected for as long as leaders keep changing.
    Siege,
    /// Slow an election down, and strike at its candidates, voters and winner.
    Ambush,
    /// Faults and repairs at random, on top of each other.
    Storm,
}

impl Tactic {
    pub(crate) fn improvise(self, stage: &Stage, dice: &mut Dice) -> Vec<Step> {
        let mut script = Script::new(stage, dice);
        match self {
            Self::Failover => script.failover(),
            Self::Succession => script.succession(),
            Self::Blackout => script.blackout(),
            Self::Split => script.split(),
            Self::HalfDead => script.half_dead(),
            Self::Siege => script.siege(),
            Self::Ambush => script.ambush(),
            Self::Storm => script.storm(),
        }
        script.finish()
    }
}
