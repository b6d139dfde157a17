//! The binary, used as users use it, on real processes.

mod raft;
mod sandbox;
