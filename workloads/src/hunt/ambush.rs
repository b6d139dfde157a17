//! The tactic that works inside one election.

use super::script::{DEAF, HELD, MUTE, Outage, Script, all_but};
use crate::sighting::VOTED_FOR;
use crate::{Awaited, Selector};

/// What stands for the delay of a link, in elections, when none is added.
const BRISK: f64 = 0.02;

impl Script<'_> {
    pub(super) fn ambush(&mut self) {
        let delay = match self.chance(0.85) {
            true => self.slow_motion(),
            false => BRISK,
        };
        self.provoke();
        let strikes = self.choose(&[(3, 1), (2, 2)]);
        let mut missing = Vec::new();
        for name in ["first", "second"].into_iter().take(strikes) {
            let victim = self.aim(name, delay);
            missing.extend(self.strike(victim));
        }
        for (outage, victim) in missing {
            self.release(outage, victim, delay);
        }
        self.wait(Awaited::Leader);
    }

    /// Starts an election, mostly one in which the old leader can take part.
    fn provoke(&mut self) {
        if self.chance(0.6) {
            self.bounce("leader".into());
        } else if self.size() > 3 && self.chance(0.6) {
            let outage = self.outage();
            self.inflict(outage, "leader".into());
        } else {
            let outage = self.outage_among(&[(2, HELD), (1, MUTE), (1, DEAF)]);
            self.inflict(outage, "leader".into()).bind = Some("old".into());
            let moment = self.choose(&[(1, Awaited::StepDown), (1, Awaited::Candidate)]);
            self.wait(moment);
            self.add(outage.repair("old".into()));
        }
    }

    /// Waits for a moment of the election, and returns whom to strike then.
    fn aim(&mut self, name: &str, delay: f64) -> Selector {
        let moment =
            self.choose(&[(4, Awaited::Candidate), (4, Awaited::Vote), (1, Awaited::NewLeader)]);
        self.wait(moment).bind = Some(name.into());
        if self.chance(0.15) {
            self.hold(0.0, 2.0 * delay);
        }
        match moment {
            Awaited::Vote if self.chance(0.5) => VOTED_FOR.into(),
            Awaited::NewLeader if self.chance(0.5) => all_but(name.into()),
            _ => name.into(),
        }
    }

    /// Returns what is left to repair.
    fn strike(&mut self, victim: Selector) -> Option<(Outage, Selector)> {
        if self.chance(0.35) {
            self.bounce(victim);
            return None;
        }
        let outage = self.outage_among(&[(5, HELD), (1, DEAF), (2, MUTE), (1, Outage::Pause)]);
        self.inflict(outage, victim.clone());
        Some((outage, victim))
    }

    /// Lets the messages that were held into a later stage of this election, or into the next.
    fn release(&mut self, outage: Outage, victim: Selector, delay: f64) {
        if self.chance(0.7) {
            self.wait(Awaited::NewLeader);
        } else {
            self.wait(Awaited::Candidate).of = Some(victim.clone());
        }
        if self.chance(0.7) {
            self.hold(0.0, 3.0 * delay);
        }
        self.add(outage.repair(victim));
    }
}
