//! The binary, used as users use it, on real processes.

mod clients;
mod clock;
mod input;
mod db_lease;
mod input;
mod lease;
mod nightly;
mod packet;
mod raft;
mod sandbox;
mod systems;
mod targets;
