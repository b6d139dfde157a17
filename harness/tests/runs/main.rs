//! The binary, used as users use it, on real processes.

mod blind_spots;
mod clients;
mod clock;
mod db_lease;
mod hosts;
mod hunt;
mod input;
mod lease;
mod nightly;
mod packet;
mod partial;
mod raft;
mod sandbox;
mod shrink;
mod systems;
mod targets;
