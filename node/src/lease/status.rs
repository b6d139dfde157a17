//! What a server tells the outside world, on standard output and when polled.

use serde::Serialize;

use super::message::Table;
use crate::roster::Roster;

/// A server's part in one election.
#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
pub struct Standing {
    /// The master's epoch, or the singleton's fencing token.
    pub term: u64,
    pub role: &'static str,
}

impl Standing {
    pub fn of_lease(term: u64, is_held: bool) -> Self {
        let role = if is_held { "leader" } else { "follower" };
        Standing { term, role }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
pub struct Roles {
    #[serde(flatten)]
    pub master: Standing,
    pub singleton: Standing,
}

impl Roles {
    /// The lines that say what has changed since `reported`, which is brought up to date.
    pub fn news(self, reported: &mut Option<Roles>) -> impl Iterator<Item = Line> + use<> {
        let old = reported.replace(self);
        let line = |group, new: Standing, old: Option<Standing>| {
            (old != Some(new)).then_some(Line { group, term: Some(new.term), role: new.role })
        };
        let master = line(None, self.master, old.map(|old| old.master));
        let singleton = line(Some("singleton"), self.singleton, old.map(|old| old.singleton));
        master.into_iter().chain(singleton)
    }
}

/// A line of standard output.
#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
pub struct Line {
    #[serde(skip_serializing_if = "Option::is_none")]
    pub group: Option<&'static str>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub term: Option<u64>,
    pub role: &'static str,
}

/// The answer to a poll.
#[derive(Debug, Serialize)]
pub struct Status {
    #[serde(flatten)]
    pub roles: Roles,
    pub table: Option<NamedTable>,
}

/// A server's copy of the lease table.
#[derive(Debug, PartialEq, Serialize)]
pub struct NamedTable {
    pub master: String,
    pub members: Vec<String>,
    pub singleton: Option<String>,
}

impl Status {
    pub fn new(roles: Roles, table: Option<&Table>, roster: &Roster) -> Self {
        let table = table.map(|table| NamedTable {
            master: roster.name(table.master),
            members: table.members.iter().map(|&m| roster.name(m)).collect(),
            singleton: table.holder.map(|holder| roster.name(holder)),
        });
        Status { roles, table }
    }
}
