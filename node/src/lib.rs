//! The reference clusters that ship with usurp.
//!
//! Each protocol is a state machine without I/O (see `machine`). In a real process `runtime`
//! gives it sockets, a disk and a clock; in tests `simulation` gives it make-believe ones.

mod db_lease;
mod flags;
mod lease;
mod machine;
mod raft;
mod roster;
mod runtime;
#[cfg(test)]
mod simulation;

/// One process of a reference cluster.
#[derive(Debug, clap::Subcommand)]
pub enum Command {
    /// A Raft server that keeps key-value registers
    Raft(raft::Args),
    /// A server that takes part in consensus leasing
    LeaseServer(lease::ServerArgs),
    /// The Node Manager that runs beside such a server
    LeaseManager(lease::ManagerArgs),
    /// A server that keeps its leases in PostgreSQL
    DbLease(db_lease::Args),
}

/// Runs the process until a signal ends it.
pub fn run(command: Command) -> anyhow::Result<()> {
    match command {
        Command::Raft(args) => args.run(),
        Command::LeaseServer(args) => args.run(),
        Command::LeaseManager(args) => args.run(),
        Command::DbLease(args) => args.run(),
    }
}
