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

#[cfg(test)]
mod tests {
    use clap::Parser;

    #[derive(Debug, Parser)]
    enum Node {
        #[command(flatten)]
        Command(super::Command),
    }

    fn refusal(flag: &str) -> String {
        let valid = "node raft --name=n1 --dir=data --listen=127.0.0.1:1 --client=127.0.0.1:2";
        let arguments = valid.split(' ').chain([flag]);
        Node::try_parse_from(arguments).unwrap_err().to_string()
    }

    #[test]
    fn a_bad_flag_is_refused_with_the_remedy() {
        for (flag, remedy) in [
            ("--bug=amnesia", "none, forget-term, forget-vote"),
            ("--election-timeout=150ms", "like 150ms-300ms"),
            ("--election-timeout=300ms-150ms", "shorter time first"),
            ("--heartbeat=0s", "between 100us and a day"),
            ("--peers=n2", "as NAME=VALUE"),
            ("--peers=n2=127.0.0.1:3,n2=127.0.0.1:4", "listed twice"),
        ] {
            assert!(refusal(flag).contains(remedy), "{}", refusal(flag));
        }
    }
}
