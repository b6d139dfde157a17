//! Playing the workload's rounds on a running cluster.

use anyhow::{Context, Result, bail};
use usurp_checker::{Event, Micros};
use usurp_workloads::{Next, Player, Rounds, trial_dice};

use super::Trial;
use super::schedule::Schedule;

/// The share of the bound that is left when the network is audited.
const AUDIT_AT: f64 = 0.25;

impl Trial<'_> {
    pub(super) async fn play(&self, on_fault: &dyn Fn()) -> Result<()> {
        let (setup, plan) = (self.setup, &self.setup.plan);
        let mut player = self.player();
        let mut schedule =
            Schedule::create(self.folder, plan.nodes).context("cannot write the schedule")?;
        let rounds =
            Rounds::new(&setup.workload, plan.stage(), trial_dice(setup.seed, self.number));
        for (round, dice) in rounds.take(setup.rounds as usize) {
            schedule.add(&round).context("cannot write the schedule")?;
            player.begin(round, dice);
            self.follow(&mut player).await?;
            on_fault();
            // More rounds would only bury it, and change the data that is kept.
            if self.recorder.has_violation() {
                return Ok(());
            }
        }
        player.finish();
        self.follow(&mut player).await?;
        self.demand_service("after the last repair").await
    }

    /// An election that began after the last wait must be decided too, or the trial is inconclusive.
    pub(super) async fn see_out_election(&self) -> Result<()> {
        if self.recorder.has_violation() || self.recorder.cluster().overdue_at().is_none() {
            return Ok(());
        }
        let mut player = self.player();
        player.finish();
        self.follow(&mut player).await
    }

    fn player(&self) -> Player {
        let plan = &self.setup.plan;
        let heartbeat = plan.times.heartbeat.map(Micros::from);
        Player::new(plan.members.len(), plan.stage().parts, heartbeat)
    }

    /// Does what the player says until its round is over.
    async fn follow(&self, player: &mut Player) -> Result<()> {
        let mut audited = None;
        let mut acted = None;
        loop {
            if self.setup.fail_fast && self.recorder.has_violation() {
                return Ok(());
            }
            let now = self.recorder.now();
            let next = {
                let cluster = self.recorder.cluster();
                self.recorder.take_inbox().iter().for_each(|event| player.observe(event, &cluster));
                if self.recorder.has_violation() {
                    player.lose_patience();
                }
                player.next(&cluster, now)
            };
            match next {
                Next::Announce(name) => self.recorder.record(Event::Fault { name: name.into() }),
                Next::Act(action) => {
                    self.carry_out(action).await;
                    acted = Some(self.recorder.now());
                }
                Next::Recovered => self.allow_service(acted.take()).await,
                Next::GiveUp(why) => bail!(why),
                Next::RoundOver => return Ok(()),
                Next::Wait(until) => {
                    match self.audit_time().filter(|time| audited != Some(*time)) {
                        Some(time) if time <= now => {
                            audited = Some(time);
                            self.network.audit().await;
                        }
                        time => {
                            self.recorder
                                .changed_or(time.map_or(until, |time| time.min(until)))
                                .await
                        }
                    }
                }
            }
        }
    }

    /// A cut that traffic goes round looks just like a cluster that fails to recover.
    fn audit_time(&self) -> Option<Micros> {
        let cluster = self.recorder.cluster();
        let overdue = cluster
            .overdue_at()
            .filter(|_| self.network.links().iter().any(|(.., link)| link.cut.is_some()))?;
        Some(overdue - cluster.bound().times(AUDIT_AT))
    }
}
