//! The planted bugs.

pub struct Bug {
    pub name: &'static str,
    /// What usurp needs beside `--set bug=NAME`.
    pub options: &'static str,
    /// Any other violation is no find.
    pub breaks: &'static [&'static str],
}

const SAFETY: &[&str] =
    &["one-leader-per-term", "one-vote-per-term", "terms-never-fall", "exclusive-leadership"];
const STUCK: &[&str] = &["bounded-recovery"];
const FLAPS: &[&str] = &["stable-leadership"];
const DATA: &[&str] = &["linearizable"];

const CLIENTS: &str = "--clients 3";
const LEASE: &str = "--target lease";
/// Raft without PreVote flaps with no bug at all, and that would end the run first.
const PLAIN: &str =
    "--set pre_vote=false --skip-check stable-leadership --skip-check bounded-recovery";

const fn bug(name: &'static str, options: &'static str, breaks: &'static [&'static str]) -> Bug {
    Bug { name, options, breaks }
}

pub const BUGS: [Bug; 15] = [
    bug("forget-term", "", SAFETY),
    bug("forget-vote", "", SAFETY),
    bug("step-down-clears-vote", "", SAFETY),
    bug("stale-votes", PLAIN, SAFETY),
    bug("pre-vote-counts", "", SAFETY),
    bug("small-quorum", "", SAFETY),
    bug("sticky-leader", "", STUCK),
    bug("deaf-leader", "", STUCK),
    bug("disruptive-follower", "", FLAPS),
    bug("log-compare", CLIENTS, STUCK),
    bug("stale-read", CLIENTS, DATA),
    bug("early-ack", CLIENTS, DATA),
    bug("unknown-approves", LEASE, SAFETY),
    bug("shared-shutdown", LEASE, SAFETY),
    bug("no-expiry-check", LEASE, SAFETY),
];
