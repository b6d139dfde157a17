//! Which nodes and services run, given what happened to them and to their parts.

use std::collections::BTreeMap;

use crate::event::{Process, ProcessState};
use crate::{EndPoint, EndPoints, Name};

/// Ordered so that a node is as badly off as the worst of its parts.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
enum Health {
    Running,
    Suspended,
    #[default]
    Down,
}

impl From<ProcessState> for Health {
    fn from(state: ProcessState) -> Self {
        match state {
            ProcessState::Running => Self::Running,
            ProcessState::Paused | ProcessState::Stopping => Self::Suspended,
            ProcessState::Killed | ProcessState::Crashed | ProcessState::Exited => Self::Down,
        }
    }
}

#[derive(Clone, Debug, Default)]
struct Tree {
    whole: Health,
    vital_parts: BTreeMap<Name, Health>,
}

#[derive(Clone, Debug)]
pub(super) struct Processes {
    trees: Vec<Tree>,
    optional_parts: Vec<Name>,
    pub running: EndPoints,
    pub down: EndPoints,
}

impl Processes {
    pub fn new(all: EndPoints, optional_parts: &[Name]) -> Self {
        Self {
            trees: vec![Tree::default(); all.len()],
            optional_parts: optional_parts.to_vec(),
            running: EndPoints::NONE,
            down: all,
        }
    }

    /// Returns whether the event costs the node its role.
    pub fn apply(&mut self, node: EndPoint, event: &Process) -> bool {
        let health = Health::from(event.state);
        let tree = &mut self.trees[node.0];
        match &event.part {
            Some(part) if self.optional_parts.contains(part) => return false,
            Some(part) => {
                tree.vital_parts.insert(part.clone(), health);
            }
            None => {
                tree.whole = health;
                tree.vital_parts.clear();
            }
        }
        let worst = tree.vital_parts.values().copied().fold(tree.whole, Ord::max);
        self.running.set(node, worst == Health::Running);
        self.down.set(node, worst == Health::Down);
        health == Health::Down
    }
}
