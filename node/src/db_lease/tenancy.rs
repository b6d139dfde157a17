//! What a server holds, by its own clock.

use crate::lease::{Roles, Standing};
use crate::machine::Time;

#[derive(Clone, Copy)]
pub enum Lease {
    Master,
    Singleton,
}

pub struct Row {
    pub lease: Lease,
    pub token: u64,
    pub is_ours: bool,
}

#[derive(Default)]
pub struct Tenancy {
    /// For each lease, the last token that we saw, and until when it is ours.
    leases: [(u64, Time); 2],
    pub reported: Option<Roles>,
}

impl Tenancy {
    /// `until` must count from before the database was asked.
    pub fn learn(&mut self, rows: &[Row], until: Time) {
        for row in rows {
            let until = if row.is_ours { until } else { Time::default() };
            self.leases[row.lease as usize] = (row.token, until);
        }
    }

    pub fn roles(&self, now: Time) -> Roles {
        let standing = |(token, until)| Standing::of_lease(token, now < until);
        let [master, singleton] = self.leases.map(standing);
        Roles { master, singleton }
    }
}
