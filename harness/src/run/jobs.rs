//! The threads that play a run's trials, and the one that watches over them.

use std::sync::{Mutex, MutexGuard};
use std::time::{Duration, Instant};

use anyhow::{Context, Result};
use tokio::signal::unix::{SignalKind, signal};
use tokio::sync::watch;
use usurp_checker::Verdict;

use super::Prepared;
use super::ledger::Ledger;
use super::progress::Progress;
use crate::results::{LogBudget, RunFolder};
use crate::trial;

const REFRESH: Duration = Duration::from_millis(100);

struct Crew<'a> {
    run: &'a Prepared,
    folder: &'a RunFolder,
    began: Instant,
    ledger: Mutex<Ledger>,
    logs: LogBudget,
    /// Each job holds a receiver, so the run is over when there is none.
    stop: watch::Sender<bool>,
}

pub fn run_trials(run: &Prepared, folder: &RunFolder) -> Result<Ledger> {
    let mut ledger = Ledger::default();
    ledger.notices.clone_from(&run.notices);
    let crew = Crew {
        run,
        folder,
        began: Instant::now(),
        ledger: Mutex::new(ledger),
        logs: LogBudget::default(),
        stop: watch::Sender::new(false),
    };
    let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build()?;
    let interrupt = runtime.block_on(async { interrupts() })?;
    std::thread::scope(|scope| {
        for _ in 0..run.settings.jobs {
            let stop = crew.stop.subscribe();
            if let Err(error) = std::thread::Builder::new().spawn_scoped(scope, || crew.work(stop))
            {
                crew.ledger().abandon(format!("cannot start a job: {error}"));
            }
        }
        runtime.block_on(crew.oversee(interrupt));
    });
    Ok(std::mem::take(&mut *crew.ledger()))
}

/// Takes over the signals at once, and ends when one of them comes.
pub fn interrupts() -> Result<impl Future<Output = ()> + use<>> {
    let listen = |kind| signal(kind).context("cannot listen for signals");
    let (mut interrupt, mut terminate) =
        (listen(SignalKind::interrupt())?, listen(SignalKind::terminate())?);
    Ok(async move {
        tokio::select! { _ = interrupt.recv() => {}, _ = terminate.recv() => {} }
    })
}

impl Crew<'_> {
    fn ledger(&self) -> MutexGuard<'_, Ledger> {
        self.ledger.lock().expect("a panic ends the process")
    }

    async fn oversee(&self, interrupt: impl Future<Output = ()>) {
        let mut progress = Progress::start(self.run);
        let show = async {
            loop {
                tokio::time::sleep(REFRESH).await;
                progress.show(&self.ledger(), self.began.elapsed());
            }
        };
        tokio::select! {
            () = self.stop.closed() => {}
            () = show => {}
            () = interrupt => {
                self.ledger().abandon("the run was interrupted".to_owned());
                self.stop.send_replace(true);
            }
        }
    }

    fn next_trial(&self) -> Option<u64> {
        let mut ledger = self.ledger();
        // However short the time, there is one trial.
        let time_is_up = self.run.duration.is_some_and(|limit| self.began.elapsed() >= limit)
            && ledger.started > 0;
        let number = self
            .run
            .settings
            .planned_trials()
            .nth(ledger.started as usize)
            .filter(|_| !ledger.closed && !time_is_up)?;
        ledger.started += 1;
        Some(number)
    }

    fn work(&self, mut stop: watch::Receiver<bool>) {
        while let Some(number) = self.next_trial() {
            if let Err(error) = self.play(number, &mut stop) {
                self.ledger().abandon(format!("trial {number}: {error:#}"));
            }
        }
    }

    fn play(&self, number: u64, stop: &mut watch::Receiver<bool>) -> Result<()> {
        let path = self.folder.trial_path(number);
        let outcome = trial::run(
            self.run.setup_of(number),
            number,
            &path,
            stop.wait_for(|stop| *stop),
            &|| self.ledger().faults += 1,
        )?;
        let verdict = outcome.judgement.verdict();
        tracing::info!("trial {number} is {verdict:?}");
        if *stop.borrow() && verdict != Verdict::Invalid {
            self.ledger().stopped.insert(number);
            return Ok(());
        }
        let keep =
            self.ledger().add(&outcome.judgement, outcome.punctuality, self.run.duration.is_some());
        if verdict == Verdict::Valid {
            let notice = self.logs.charge(&path)?;
            self.ledger().notices.extend(notice);
        }
        if verdict == Verdict::Invalid && self.run.setup_of(number).fail_fast {
            self.ledger().close("--fail-fast stopped the other trials");
            self.stop.send_replace(true);
        }
        if keep { outcome.data.keep() } else { Ok(()) }
    }
}
