//! The binary, used as users use it, on real processes.

mod clients;
mod nightly;
mod raft;
mod sandbox;
