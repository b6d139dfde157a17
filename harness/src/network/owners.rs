//! Which end point a socket belongs to.

use std::cell::{Cell, RefCell};
use std::collections::HashMap;
use std::time::{Duration, Instant};

use nix::unistd::Pid;
use usurp_checker::EndPoint;

use crate::process::tree;

/// The process trees that are alive, by their guards.
#[derive(Default)]
pub struct Owners {
    guards: RefCell<Vec<(Pid, EndPoint)>>,
    last_death: Cell<Option<Instant>>,
}

impl Owners {
    pub fn add(&self, guard: Pid, owner: EndPoint) {
        self.guards.borrow_mut().push((guard, owner));
    }

    /// Call it before a kill too: from then on, sockets may be found without their process.
    pub fn note_death(&self) {
        self.last_death.set(Some(Instant::now()));
    }

    pub fn remove(&self, guard: Pid) {
        self.note_death();
        self.guards.borrow_mut().retain(|(other, _)| *other != guard);
    }

    pub(super) fn died_around(&self, instant: Instant) -> bool {
        self.last_death.get().is_some_and(|death| death + Duration::from_secs(1) > instant)
    }

    pub(super) fn guards(&self) -> Vec<(Pid, EndPoint)> {
        self.guards.borrow().clone()
    }

    pub(super) fn find(&self, inode: u32) -> Option<EndPoint> {
        let guards = self.guards.borrow();
        guards
            .iter()
            .find(|(guard, _)| sockets_under(*guard).any(|open| open == inode))
            .map(|(_, owner)| *owner)
    }
}

pub(super) fn by_inode(guards: &[(Pid, EndPoint)]) -> HashMap<u32, EndPoint> {
    guards
        .iter()
        .flat_map(|&(guard, owner)| sockets_under(guard).map(move |inode| (inode, owner)))
        .collect()
}

fn sockets_under(guard: Pid) -> impl Iterator<Item = u32> {
    tree::descendants(guard).into_iter().flat_map(tree::sockets)
}
