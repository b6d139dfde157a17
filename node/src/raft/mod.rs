//! Raft, after Ongaro and Ousterhout, with the PreVote and CheckQuorum of Ongaro's dissertation.

mod args;
mod config;
mod election;
mod follower;
mod leader;
mod log;
mod message;
mod registers;
mod server;
#[cfg(test)]
mod tests;

pub use args::Args;
