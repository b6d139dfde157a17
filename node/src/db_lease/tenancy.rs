//! What a server holds, by its own clock.

use crate::lease::{Roles, Standing};
use crate::machine::Time;

#[derive(Clone, Copy)]
pub enum Lease {
    Master,
    Singleton,
}

#[derive(Default)]
pub struct Tenancy {
    /// For each lease, the last token that we were given and when it ends.
    leases: [(u64, Time); 2],
    pub reported: Option<Roles>,
}

impl Tenancy {
    /// `until` must count from before the database was asked.
    pub fn extend(&mut self, won: &[(Lease, u64)], until: Time) {
        for &(lease, token) in won {
            self.leases[lease as usize] = (token, until);
        }
    }

    pub fn roles(&self, now: Time) -> Roles {
        let standing = |(token, until)| Standing::of_lease(token, now < until);
        let [master, singleton] = self.leases.map(standing);
        Roles { master, singleton }
    }
}
