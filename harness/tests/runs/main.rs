//! The binary, used as users use it, on real processes.

mod nightly;
mod raft;
mod sandbox;
