//! Consensus leasing in the style of WebLogic: the servers elect a master, and the master leases
//! a singleton service to one of them.
//!
//! All of it rides on one exchange. Five times in each lease period, every server sends an `Ask`
//! to every node, and the `Reply` tells it who is there, who approves it, and (from the master)
//! what it holds. Safety rests on `vote`; `election` and `survey` only decide who should try.

mod args;
mod config;
mod election;
mod folder;
mod manager;
mod master;
mod message;
mod server;
mod status;
mod survey;
#[cfg(test)]
mod tests;
mod vote;

pub use args::{ManagerArgs, ServerArgs};
pub use config::with_margin;
pub use status::{Roles, Standing};
