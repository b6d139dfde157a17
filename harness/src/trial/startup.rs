//! From nothing to a cluster with its first leader.

use std::time::Duration;

use anyhow::{Context, Result, bail, ensure};
use futures_util::future::try_join_all;
use usurp_checker::{EndPoint, EndPoints, Micros};
use usurp_workloads::Signal;

use super::{Trial, workplace};
use crate::exchange::Channel;
use crate::process::Guarded;

pub(super) const PROBE_INTERVAL: Duration = Duration::from_millis(10);
const MAX_INIT_OUTPUT: usize = 1 << 20;

impl Trial<'_> {
    pub(super) async fn start_cluster(&self) -> Result<()> {
        let limit = self.setup.plan.times.startup;
        let within = format!("within {} (`startup_timeout`)", humantime::format_duration(limit));
        let (nodes, services) =
            (self.recorder.cluster().nodes(), self.recorder.cluster().services());
        for service in services.iter() {
            self.start(service.into(), &within).await?;
            let mut last = "it was never asked".to_owned();
            if tokio::time::timeout(limit, self.until_ready(service, &mut last)).await.is_err() {
                bail!(
                    "{} was not ready {within}: {last}. {}",
                    self.spec[service.0].name,
                    self.observers.last_words(service)
                );
            }
        }
        self.start(nodes, &within).await?;
        if tokio::time::timeout(limit, self.until_led()).await.is_err() {
            let what = if self.recorder.cluster().ever_led() {
                "a recovery group had no leader"
            } else {
                "no leader was seen"
            };
            bail!(
                "{what} {within}; `usurp doctor` can tell why. {}",
                self.observers.last_words(EndPoint(0))
            );
        }
        self.network.look_for_bypass(Duration::ZERO).await;
        Ok(())
    }

    async fn start(&self, members: EndPoints, within: &str) -> Result<()> {
        let prepared = try_join_all(members.iter().map(|member| self.prepare(member)));
        let prepared = tokio::time::timeout(self.setup.plan.times.startup, prepared).await;
        prepared.ok().with_context(|| format!("`init` did not end {within}"))??;
        self.supervisor.apply(Signal::Start, members, None, None).await;
        Ok(())
    }

    async fn prepare(&self, member: EndPoint) -> Result<()> {
        let spec = &self.spec[member.0];
        workplace::furnish(spec)
            .with_context(|| format!("cannot write the files of {}", spec.name))?;
        let Some(init) = &spec.init else {
            return Ok(());
        };
        let (exit, output) = Guarded::run(init, MAX_INIT_OUTPUT, || ()).await?;
        output.iter().for_each(|stream| self.observers.log(member, Some("init"), stream));
        ensure!(
            exit.code == Some(0),
            "the `init` of {} ended with {exit}. {}",
            spec.name,
            self.observers.last_words(member)
        );
        Ok(())
    }

    async fn until_ready(&self, service: EndPoint, last: &mut String) {
        let Some(probe) = &self.spec[service.0].ready else {
            return;
        };
        let mut channel = Channel::new(self.network.dialer());
        loop {
            *last = match channel.call(probe).await {
                Ok(reply) if reply.success => return,
                Ok(reply) => format!("it answered `{:.200}`", reply.text.trim()),
                Err(error) => format!("{error:#}"),
            };
            tokio::time::sleep(PROBE_INTERVAL).await;
        }
    }

    async fn until_led(&self) {
        while !self.recorder.cluster().is_led() {
            self.recorder.changed_or(self.recorder.now() + Micros(1_000_000)).await;
        }
    }
}
