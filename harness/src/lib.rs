//! The usurp controller. Its interface is the command line; this API carries no promise.
//!
//! Data flows one way: a [`run`] plays [`trial`]s, whose [`process`]es and [`network`] are watched
//! by [`observe`]rs, whose events make a history, from which come the [`results`] and the [`report`].

pub mod cli;
pub mod clients;
pub mod clock;
pub mod exchange;
pub mod input;
pub mod network;
pub mod observe;
pub mod os;
pub mod process;
pub mod report;
pub mod results;
pub mod run;
pub mod target;
pub mod trial;
