//! Making sure that the proxies are the only way between end points.

use std::io;
use std::time::Duration;

use super::ProxyNetwork;
use crate::network::{bypass, sockets};

const ADVICE: &str = "give nodes each other's `dial` addresses, and have each advertise its own `dial` address; \
                      a program that cannot be told so needs `--network packet`";

impl ProxyNetwork {
    /// Complains of a direct connection that was open within the last `max_age`.
    pub async fn look_for_bypass(&self, max_age: Duration) {
        let guards = self.board.owners.guards();
        let names = &self.board.names;
        let found = blocking(move || bypass::find(&guards, max_age)).await;
        self.conclude(found.map(|pair| {
            pair.map(|(a, b)| {
                format!("{} connected to {} without passing the proxy", names[a.0], names[b.0])
            })
        }));
    }

    /// Looks harder, before a cluster is blamed for ignoring a cut: also for direct connections
    /// too brief to be caught open, and for traffic that is not TCP at all.
    pub async fn audit(&self) {
        self.look_for_bypass(Duration::ZERO).await;
        let Some(age) = self.board.switched.get().map(|it| it.elapsed()) else {
            return;
        };
        let closed = blocking(move || sockets::closed_within(age)).await;
        self.conclude(closed.map(|closed| {
            let ends = closed.iter().flat_map(|it| [(it.local, it.remote), (it.remote, it.local)]);
            let mut foreign =
                ends.filter(|(port, dialler)| !self.board.dialer.may_own(*dialler, *port));
            let (at, _) = foreign
                .find_map(|(port, _)| self.proxied.iter().find(|(_, address)| *address == port))?;
            Some(format!(
                "something connected to {} without passing the proxy",
                self.board.names[at.0]
            ))
        }));
        self.require_traffic();
    }

    /// Faults and latency mean nothing to a cluster that elects its leaders without the proxies.
    pub fn require_traffic(&self) {
        let mattered = self.board.switched.get().is_some() || self.board.latency.is_some();
        if mattered && !self.board.used.get() {
            self.conclude(Ok(Some(
                "no connection has come to a proxy, so the traffic is bypassing them".to_owned(),
            )));
        }
    }

    fn conclude(&self, finding: io::Result<Option<String>>) {
        match finding {
            Ok(None) => {}
            Ok(Some(bypass)) => (self.board.complain)(format!("{bypass}: {ADVICE}")),
            Err(error) => (self.board.complain)(format!(
                "cannot list sockets (CONFIG_INET_DIAG) to rule out a bypass: {error}"
            )),
        }
    }
}

async fn blocking<T: Send + 'static>(
    work: impl FnOnce() -> io::Result<T> + Send + 'static,
) -> io::Result<T> {
    tokio::task::spawn_blocking(work).await?
}
