//! The moves that tactics are made of.

use rand::Rng;
use rand::seq::IndexedRandom;

use crate::{
    Awaited, Count, CutMode, Dice, Direction, Feature, Options, Selector, Shape, Span, Stage, Step,
    Subset, Verb,
};

/// How many elections to wait for something that may never come.
const PATIENCE: f64 = 4.0;

/// A round in the making.
pub(super) struct Script<'a> {
    stage: &'a Stage,
    dice: &'a mut Dice,
    steps: Vec<Step>,
}

/// A way to take nodes out of the cluster.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Outage {
    Cut(Direction, CutMode),
    CutFromServices,
    Pause,
    Kill,
}

pub(super) const HELD: Outage = Outage::Cut(Direction::Both, CutMode::Hold);
pub(super) const DEAF: Outage = Outage::Cut(Direction::In, CutMode::Hold);
pub(super) const MUTE: Outage = Outage::Cut(Direction::Out, CutMode::Hold);
pub(super) const SEVERED: Outage = Outage::Cut(Direction::Both, CutMode::Reset);

impl Outage {
    pub fn repair(self, nodes: Selector) -> Verb {
        match self {
            Self::Cut(..) | Self::CutFromServices => Verb::Heal(nodes),
            Self::Pause => Verb::Resume(nodes),
            Self::Kill => Verb::Restart(nodes),
        }
    }
}

/// Every node but these.
pub(super) fn all_but(nodes: Selector) -> Selector {
    Selector::Subset(Box::new(Subset { without: Some(nodes), ..Subset::default() }))
}

impl<'a> Script<'a> {
    pub fn new(stage: &'a Stage, dice: &'a mut Dice) -> Self {
        let steps = Vec::new();
        Self { stage, dice, steps }
    }

    /// Leaves out what the target has no links for. Every round keeps a step.
    pub fn finish(mut self) -> Vec<Step> {
        let has_links = self.has(Feature::Links);
        self.steps.retain(|step| has_links || !step.verb.harms_links());
        if self.steps.is_empty() {
            self.wait(Awaited::Recovery);
        }
        self.steps
    }

    pub fn has(&self, feature: Feature) -> bool {
        self.stage.features.contains(&feature)
    }

    pub fn size(&self) -> usize {
        self.stage.nodes.len()
    }

    pub fn chance(&mut self, probability: f64) -> bool {
        self.dice.random_bool(probability)
    }

    /// One of the choices, by weight.
    pub fn choose<T: Clone>(&mut self, choices: &[(u32, T)]) -> T {
        let chosen = choices.choose_weighted(self.dice, |choice| choice.0);
        chosen.expect("some choice has weight").1.clone()
    }

    pub fn any_part(&mut self) -> Option<String> {
        self.stage.parts.choose(self.dice).cloned()
    }

    pub fn add(&mut self, verb: Verb) -> &mut Options {
        &mut self.steps.push_mut(verb.into()).options
    }

    /// The length is drawn here and not by the player, so that a replay waits just as long.
    pub fn hold(&mut self, least: f64, most: f64) {
        let length = hundredths(self.dice.random_range(least..=most));
        self.add(Verb::Hold(Span::Elections(length, length)));
    }

    pub fn wait(&mut self, what: Awaited) -> &mut Options {
        let options = self.add(Verb::Await(what));
        let has_own_limit = matches!(what, Awaited::Recovery | Awaited::Calm);
        options.within = (!has_own_limit).then_some(Span::Elections(PATIENCE, PATIENCE));
        options
    }

    /// Delays every link by a good part of an election, which widens windows of microseconds
    /// until rivals overlap and a fault can land between two messages. Returns the delay.
    pub fn slow_motion(&mut self) -> f64 {
        let delay = self.choose(&[(1, 0.04), (2, 0.1), (3, 0.2), (2, 0.3)]);
        let jitter = self.choose(&[(1, 0.0), (1, 0.5)]) * delay;
        let span = Span::Elections(hundredths(delay - jitter), hundredths(delay + jitter));
        self.add(Verb::Slow("all".into())).delay = Some(span);
        delay
    }

    /// One of the choices that the target allows, or else a pause.
    pub fn outage_among(&mut self, choices: &[(u32, Outage)]) -> Outage {
        let possible = |(_, outage): &(u32, Outage)| match outage {
            Outage::Cut(..) => self.has(Feature::Links),
            Outage::CutFromServices => self.has(Feature::Links) && self.has(Feature::Services),
            Outage::Pause | Outage::Kill => true,
        };
        match Vec::from_iter(choices.iter().copied().filter(possible)) {
            choices if choices.is_empty() => Outage::Pause,
            choices => self.choose(&choices),
        }
    }

    /// An outage that leaves the others to get on by themselves.
    pub fn outage(&mut self) -> Outage {
        self.outage_among(&[
            (2, HELD),
            (3, SEVERED),
            (3, Outage::CutFromServices),
            (3, Outage::Pause),
            (3, Outage::Kill),
        ])
    }

    pub fn inflict(&mut self, outage: Outage, nodes: Selector) -> &mut Options {
        match outage {
            Outage::Pause => self.add(Verb::Pause(nodes)),
            Outage::Kill => self.add(Verb::Kill(nodes)),
            Outage::CutFromServices => {
                let options = self.add(Verb::Cut(nodes));
                options.peers = Some("services".into());
                options
            }
            Outage::Cut(direction, mode) => {
                let options = self.add(match nodes == "all".into() {
                    true => Verb::Isolate(nodes),
                    false => Verb::Cut(nodes),
                });
                options.direction = unless_default(direction);
                options.mode = unless_default(mode);
                options
            }
        }
    }

    /// Takes the leader away, perhaps with company, as `old`.
    pub fn depose(&mut self, outage: Outage) {
        let side = self.with_company("leader", None);
        self.inflict(outage, side).bind = Some("old".into());
    }

    /// `node` alone, or in as large a minority as there can be.
    pub fn with_company(&mut self, node: &str, without: Option<&str>) -> Selector {
        if self.size() < 5 || self.chance(0.5) {
            return node.into();
        }
        Selector::Subset(Box::new(Subset {
            count: Some(Count::Minority),
            with: Some(node.into()),
            without: without.map(Selector::from),
            from: None,
        }))
    }

    /// Kills and restarts at once. `nodes` must name the same nodes each time that it is read.
    pub fn bounce(&mut self, nodes: Selector) {
        self.add(Verb::Kill(nodes.clone()));
        // Peers that learn of it at once send their next message to the new process.
        if self.chance(0.5) {
            self.add(Verb::Reset(nodes.clone()));
        }
        self.add(Verb::Restart(nodes));
    }

    pub fn shape(&mut self, shape: Shape, around: Selector) {
        let mode = self.choose(&[(2, CutMode::Hold), (1, CutMode::Reset)]);
        let options = self.add(Verb::Shape(shape));
        (options.around, options.mode) = (Some(around), unless_default(mode));
    }

    pub fn any_shape(&mut self) -> Shape {
        // Three nodes have no ring, and their star and chain are bridges.
        let large = u32::from(self.size() > 3);
        self.choose(&[
            (1, Shape::Halves),
            (2, Shape::Bridge),
            (large, Shape::Ring),
            (large, Shape::Chain),
            (large, Shape::Star),
        ])
    }
}

fn unless_default<T: Default + PartialEq>(value: T) -> Option<T> {
    (value != T::default()).then_some(value)
}

fn hundredths(number: f64) -> f64 {
    (number * 100.0).round() / 100.0
}
