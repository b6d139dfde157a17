//! The tactics that work on whole elections.

use super::script::{DEAF, HELD, MUTE, Outage, SEVERED, Script, all_but};
use crate::{Awaited, Direction, Feature, Selector, Shape, Verb};

impl Script<'_> {
    pub(super) fn failover(&mut self) {
        let outage = self.outage();
        self.depose(outage);
        self.wait(Awaited::Recovery);
        // The old leader can only contradict a successor that has done something.
        if self.has(Feature::Acts) {
            self.wait(Awaited::Act).of = Some(all_but("old".into()));
        } else {
            self.hold(0.0, 0.6);
        }
        self.add(outage.repair("old".into()));
    }

    pub(super) fn succession(&mut self) {
        let slowed = self.chance(0.3);
        if slowed {
            self.slow_motion();
        }
        let first = self.outage();
        self.depose(first);
        self.wait(Awaited::NewLeader);
        // How much of its reign the successor has passed on.
        let reign = self.choose(&[(2, 0.0), (3, 0.1), (1, 1.0)]);
        if reign > 0.0 {
            self.hold(reign / 5.0, reign);
        }
        let (second, side) = (self.outage(), self.with_company("leader", Some("old")));
        self.inflict(second, side).bind = Some("new".into());
        if self.chance(0.4) {
            self.bounce(all_but(Selector::Union(vec!["old".into(), "new".into()])));
        }
        let rest = match self.has(Feature::Services) {
            true => Selector::Union(vec![all_but("new".into()), "services".into()]),
            false => all_but("new".into()),
        };
        let repair = first.repair("old".into());
        let peers = matches!(repair, Verb::Heal(_)).then_some(rest);
        self.add(repair).peers = peers;
        self.wait(match slowed {
            true => Awaited::Leader,
            false => Awaited::Recovery,
        });
    }

    pub(super) fn blackout(&mut self) {
        let outage =
            self.outage_among(&[(4, HELD), (2, SEVERED), (1, Outage::Pause), (2, Outage::Kill)]);
        // The leader stays away afterwards, by another means than the one that is then repaired.
        if self.chance(0.6) {
            self.depose(match outage {
                Outage::Kill => SEVERED,
                _ => Outage::Kill,
            });
        }
        let of_store = self.has(Feature::Services) && self.chance(0.5);
        let nodes = Selector::from(if of_store { "services" } else { "all" });
        self.inflict(outage, nodes.clone());
        self.hold(if outage == Outage::Kill { 0.0 } else { 1.0 }, 2.5);
        self.add(outage.repair(nodes));
        self.wait(Awaited::Recovery);
    }

    pub(super) fn split(&mut self) {
        let outage = self.outage();
        self.inflict(outage, "leader".into()).bind = Some("old".into());
        // The first place of a bridge belongs to neither side, so the rest divide evenly.
        let any = self.any_shape();
        let shape = self.choose(&[(1, Shape::Bridge), (1, any)]);
        self.shape(shape, "old".into());
        self.hold(1.5, 3.0);
    }

    pub(super) fn half_dead(&mut self) {
        let outage = self.choose(&[(3, Outage::Kill), (1, Outage::Pause)]);
        let victim = self.choose(&[(3, "leader"), (1, "follower")]);
        let part = self.any_part();
        let options = self.inflict(outage, victim.into());
        (options.part, options.bind) = (part, Some("hub".into()));
        self.shape(Shape::Bridge, "hub".into());
        self.hold(2.0, 3.0);
    }

    pub(super) fn siege(&mut self) {
        if self.size() >= 5 && self.chance(0.25) {
            self.add(Verb::Kill("follower".into()));
        }
        let node = self.choose(&[(1, "leader"), (1, "follower")]);
        if self.chance(0.6) {
            let outage = self.outage_among(&[(3, DEAF), (1, MUTE)]);
            self.inflict(outage, node.into());
        } else if self.chance(0.3) {
            self.cut_one_link("leader".into(), "follower".into());
        } else {
            let shape = self.any_shape();
            self.shape(shape, node.into());
        }
        self.wait(Awaited::Calm);
    }

    pub(super) fn storm(&mut self) {
        if self.chance(0.3) {
            self.slow_motion();
        }
        for _ in 0..self.choose(&[(1, 3), (1, 5), (1, 7)]) {
            self.gust();
            if self.chance(0.7) {
                self.hold(0.0, 1.0);
            }
        }
    }

    fn gust(&mut self) {
        let nodes = self.choose(&[(3, "leader"), (3, "random"), (1, "minority"), (1, "majority")]);
        let outage = self.outage_among(&[
            (2, HELD),
            (2, DEAF),
            (2, MUTE),
            (1, SEVERED),
            (1, Outage::CutFromServices),
            (1, Outage::Pause),
            (2, Outage::Kill),
        ]);
        type Move<S> = fn(&mut S, Outage, Selector);
        let moves: [(u32, Move<Self>); 5] = [
            (6, |script, outage, nodes| _ = script.inflict(outage, nodes)),
            (4, |script, outage, _| _ = script.add(outage.repair("all".into()))),
            (2, |script, _, nodes| script.cut_one_link(nodes, "random".into())),
            (1, |script, _, nodes| _ = script.add(Verb::Reset(nodes))),
            (1, |script, _, nodes| {
                let shape = script.any_shape();
                script.shape(shape, nodes);
            }),
        ];
        self.choose(&moves)(self, outage, nodes.into());
    }

    fn cut_one_link(&mut self, node: Selector, peer: Selector) {
        let direction =
            self.choose(&[(2, None), (1, Some(Direction::In)), (1, Some(Direction::Out))]);
        let options = self.add(Verb::Cut(node));
        (options.peers, options.direction) = (Some(peer), direction);
    }
}
