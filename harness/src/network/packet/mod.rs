//! The packet network: each end point has a network namespace, and this process switches their IP packets.

mod hosts;
pub mod keeper;
mod lane;
mod resets;
mod subnet;
mod switch;

use std::cell::RefCell;
use std::future::poll_fn;
use std::rc::Rc;

use anyhow::Result;
use usurp_checker::EndPoint;
use usurp_workloads::{DurationRange, LinkTable};

pub(super) use self::hosts::Hosts;
pub use self::hosts::check_allowed;
use self::switch::Switch;
use super::{AddressBook, Dialer};
use crate::target::Member;

/// Its task runs on the current `LocalSet`, so a change of links is never seen halfway.
pub struct PacketNetwork {
    pub addresses: AddressBook,
    hosts: Rc<Hosts>,
    switch: Rc<RefCell<Switch>>,
}

impl PacketNetwork {
    /// `complain` is told if the network stops working.
    pub fn new(
        members: &[Member],
        latency: Option<DurationRange>,
        complain: impl Fn(String) + 'static,
    ) -> Result<Self> {
        let complain: Rc<dyn Fn(String)> = Rc::new(complain);
        let (hosts, addresses, tuns) = Hosts::new(members, complain.clone())?;
        let switch = Rc::new(RefCell::new(Switch::new(tuns, latency)));
        let running = switch.clone();
        tokio::task::spawn_local(async move {
            let Err(error) = poll_fn(|cx| running.borrow_mut().poll(cx)).await;
            complain(format!("the packet network failed: {error}"));
        });
        Ok(Self { addresses, hosts: Rc::new(hosts), switch })
    }

    pub fn dialer(&self) -> Dialer {
        Dialer::inside(self.hosts.clone())
    }

    pub fn links(&self) -> LinkTable {
        self.switch.borrow().links().clone()
    }

    pub fn set_links(&self, links: LinkTable) {
        self.switch.borrow_mut().set_links(links);
    }

    pub fn reset(&self, links: &[(EndPoint, EndPoint)]) {
        self.switch.borrow_mut().reset(links);
    }
}
