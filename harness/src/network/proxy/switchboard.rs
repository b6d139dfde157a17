//! What all the relays of one trial share.

use std::cell::{Cell, RefCell};
use std::collections::HashMap;
use std::rc::Rc;
use std::time::Instant;

use tokio::sync::Notify;
use usurp_checker::{EndPoint, Name};
use usurp_workloads::{DurationRange, LinkTable};

use crate::network::{Dialer, Owners};

pub struct Switchboard {
    pub names: Vec<Name>,
    pub links: RefCell<LinkTable>,
    pub latency: Option<DurationRange>,
    pub changed: Notify,
    pub dialer: Dialer,
    pub owners: Rc<Owners>,
    pub complain: Box<dyn Fn(String)>,
    /// When the links were last changed, if they have been.
    pub switched: Cell<Option<Instant>>,
    /// Whether any connection has come to a proxy.
    pub used: Cell<bool>,
    /// Counted, not flagged, so that a reset is not lost if the link is repaired at once.
    resets: RefCell<HashMap<(EndPoint, EndPoint), u64>>,
}

impl Switchboard {
    pub fn new(
        names: Vec<Name>,
        latency: Option<DurationRange>,
        owners: Rc<Owners>,
        complain: Box<dyn Fn(String)>,
    ) -> Self {
        Self {
            links: RefCell::new(LinkTable::healthy(names.len())),
            changed: Notify::new(),
            dialer: Dialer::default(),
            switched: Cell::new(None),
            used: Cell::new(false),
            resets: RefCell::default(),
            names,
            latency,
            owners,
            complain,
        }
    }

    pub fn set_links(&self, links: LinkTable) {
        self.reset(&links.resetting());
        self.links.replace(links);
    }

    pub fn reset(&self, links: &[(EndPoint, EndPoint)]) {
        self.switched.set(Some(Instant::now()));
        for &(from, to) in links {
            *self.resets.borrow_mut().entry((from.min(to), from.max(to))).or_default() += 1;
        }
        self.changed.notify_waiters();
    }

    /// How often the connections between two end points have been reset.
    pub fn resets(&self, a: EndPoint, b: EndPoint) -> u64 {
        self.resets.borrow().get(&(a.min(b), a.max(b))).copied().unwrap_or(0)
    }
}
