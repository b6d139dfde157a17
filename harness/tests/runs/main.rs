//! The binary, used as users use it, on real processes.

mod clients;
mod input;
mod db_lease;
mod lease;
mod nightly;
mod raft;
mod sandbox;
mod systems;
mod targets;
