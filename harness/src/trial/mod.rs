//! One cluster's life: start it, play the rounds, stop it.

mod faults;
mod play;
mod recorder;
mod schedule;
mod serving;
mod startup;
mod supervisor;
mod workplace;

use std::cell::OnceCell;
use std::path::Path;
use std::rc::Rc;
use std::time::Duration;

use anyhow::{Context, Result, ensure};
use usurp_checker::{Check, Event, Judgement};
use usurp_workloads::{DurationRange, Workload};

pub use recorder::{Punctuality, Recorder};

use self::supervisor::Supervisor;
use self::workplace::DataFolder;
use crate::clients::Clients;
use crate::clock::{self, Clocks};
use crate::network::{Network, Owners};
use crate::observe::{Observers, Polls, Tally};
use crate::target::{ClusterSpec, Plan, Site};

/// How often the nodes' sockets are searched for a bypass.
const BYPASS_INTERVAL: Duration = Duration::from_millis(500);

/// What all the trials of a run share.
#[derive(Clone)]
pub struct Setup {
    pub plan: Plan,
    pub workload: Workload,
    pub seed: u64,
    pub rounds: u64,
    pub latency: Option<DurationRange>,
    /// Whether a violation ends the trial in the middle of a round.
    pub fail_fast: bool,
}

/// What the run needs to know at once. Reports go by the history on disk.
pub struct Outcome {
    pub judgement: Judgement,
    pub tally: Tally,
    pub punctuality: Punctuality,
    /// Dropping it deletes the nodes' data.
    pub data: DataFolder,
}

struct Trial<'a> {
    setup: &'a Setup,
    number: u64,
    folder: &'a Path,
    spec: ClusterSpec,
    recorder: Rc<Recorder>,
    network: Network,
    observers: Rc<Observers>,
    supervisor: Rc<Supervisor>,
    polls: Polls,
    /// Only if the workload harms them.
    clocks: Option<Clocks>,
    clients: OnceCell<Rc<Clients>>,
}

/// Runs one trial on this thread, until it ends or `stop` does. `on_fault` is called for each round.
///
/// Everything in a trial shares one thread, so nothing ever sees a step half done.
pub fn run(
    setup: &Setup,
    number: u64,
    folder: &Path,
    stop: impl Future,
    on_fault: &dyn Fn(),
) -> Result<Outcome> {
    let _span = tracing::info_span!("trial", number).entered();
    std::fs::create_dir(folder).with_context(|| format!("cannot make {}", folder.display()))?;
    let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build()?;
    tokio::task::LocalSet::new().block_on(&runtime, async {
        let data = DataFolder::create(folder, &setup.plan)?;
        let trial = Trial::new(setup, number, folder, data.path()).await?;
        let ended = tokio::select! {
            biased;
            _ = stop => false,
            // After an error the history may not match the cluster, so nothing more is judged.
            () = trial.recorder.failed() => true,
            () = trial.watch_for_bypass() => true,
            played = trial.live(on_fault) => {
                played.unwrap_or_else(|error| trial.recorder.error(format!("{error:#}")));
                true
            }
        };
        if ended {
            trial.recorder.record(Event::End);
        }
        let concluded = trial.recorder.close();
        if let Some(clients) = trial.clients.get() {
            clients.shut_down().await;
        }
        trial.supervisor.shut_down().await;
        let (judgement, punctuality) = concluded.context("cannot write the history")?;
        Ok(Outcome { judgement, tally: trial.observers.tally(), punctuality, data })
    })
}

impl<'a> Trial<'a> {
    async fn new(setup: &'a Setup, number: u64, folder: &'a Path, data: &Path) -> Result<Self> {
        let plan = &setup.plan;
        let recorder = Recorder::create(folder, plan.start(setup.seed, number), plan.times.stall)?;
        let owners = Rc::new(Owners::default());
        let complaints = recorder.clone();
        let complain = move |message| complaints.error(message);
        let network = Network::new(plan, setup.latency, owners.clone(), complain).await;
        let network = network.context("cannot set up the network")?;
        let site = Site { addresses: network.addresses(), data };
        let mut spec = plan.cluster(&site).map_err(|mistake| plan.source.blame(mistake))?;
        let install = || Clocks::install(plan, &mut spec[..plan.nodes]).context(clock::REFUSAL);
        let clocks = setup.workload.harms_clocks().then(install).transpose()?;
        let observers = Observers::new(plan, &spec, folder, recorder.clone())
            .context("cannot create the logs")?;
        if plan.checks.contains(&Check::NoStaleAct) {
            observers
                .open_sink(&Site::sink_in(data), plan.changes_user())
                .context("cannot create the sink")?;
        }
        let supervisor =
            Supervisor::new(&spec, plan.times, recorder.clone(), observers.clone(), owners);
        let processes = supervisor.clone();
        let polls = Polls::start(&observers, &spec, &network.dialer(), move |node, part| {
            processes.is_awake(node, part)
        });
        Ok(Self {
            setup,
            number,
            folder,
            spec,
            recorder,
            network,
            observers,
            supervisor,
            polls,
            clocks,
            clients: OnceCell::new(),
        })
    }

    async fn live(&self, on_fault: &dyn Fn()) -> Result<()> {
        self.start_cluster().await?;
        self.start_clients().await?;
        self.play(on_fault).await?;
        self.network.look_for_bypass(BYPASS_INTERVAL / 2).await;
        self.network.require_traffic();
        self.hear_from_all().await?;
        self.observers.read_to_end();
        self.see_out_election().await
    }

    /// A node that has not been heard since it started could be leading unseen.
    async fn hear_from_all(&self) -> Result<()> {
        let limit = self.setup.plan.times.startup;
        let deadline = self.recorder.now() + limit.into();
        loop {
            let unheard = self.polls.unheard(&self.recorder.cluster());
            let Some((node, why)) = unheard.filter(|_| !self.recorder.has_violation()) else {
                return Ok(());
            };
            ensure!(
                self.recorder.now() < deadline,
                "{} gave no status and answered no poll within {} (`startup_timeout`), so it may lead unseen: {why}",
                self.spec[node.0].name,
                humantime::format_duration(limit)
            );
            tokio::time::sleep(startup::PROBE_INTERVAL).await;
        }
    }

    /// Never returns: what it finds is an error in the history.
    async fn watch_for_bypass(&self) {
        loop {
            tokio::time::sleep(BYPASS_INTERVAL).await;
            self.network.look_for_bypass(BYPASS_INTERVAL / 2).await;
        }
    }
}
