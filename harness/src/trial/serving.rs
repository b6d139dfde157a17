//! Where a trial waits for its clients.

use anyhow::{Result, anyhow};
use usurp_checker::Micros;
use usurp_workloads::trial_dice;

use super::Trial;
use crate::clients::Clients;

impl Trial<'_> {
    pub(super) async fn start_clients(&self) -> Result<()> {
        let dialer = self.network.dialer();
        let started = Clients::start(
            self.setup.plan.clients,
            &self.spec,
            // Dice of their own, so that the same seed picks the same faults without them.
            trial_dice(!self.setup.seed, self.number),
            &dialer,
            &self.observers,
            &self.recorder,
        );
        if let Some(clients) = started.await? {
            self.clients.get_or_init(|| clients);
        }
        self.demand_service("before any fault").await
    }

    /// A healthy cluster must serve, or the clients' silence would pass for agreement.
    pub(super) async fn demand_service(&self, when: &str) -> Result<()> {
        let Some(clients) = self.clients.get().filter(|_| !self.recorder.has_violation()) else {
            return Ok(());
        };
        let limit = self.setup.plan.times.startup;
        let served = clients.until_served(self.recorder.now(), limit).await;
        let limit = humantime::format_duration(limit);
        served.map_err(|why| anyhow!("for {limit} {when}, {why}"))
    }

    /// Holds back the next step, which is often the repair, until the new leader has been of use
    /// and the old one has been asked. `acted` is the last step since the last such wait.
    pub(super) async fn allow_service(&self, acted: Option<Micros>) {
        if let Some((clients, acted)) = self.clients.get().zip(acted) {
            // A faulty cluster may lead without serving. Its first-write time will show that.
            let bound = self.setup.plan.times.recovery_bound;
            clients.until_served(acted, bound).await.ok();
        }
    }
}
