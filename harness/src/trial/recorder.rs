//! The one place where events get their time, are written, and reach the checker.

use std::cell::{Cell, Ref, RefCell};
use std::fs::File;
use std::io::{self, Write};
use std::path::Path;
use std::rc::Rc;
use std::time::{Duration, Instant};

use anyhow::{Context, Result};
use tokio::sync::Notify;
use usurp_checker::event::Start;
use usurp_checker::{Check, Checker, Cluster, Event, Judgement, Micros, Record};

use crate::results::HISTORY;

/// How many times the recorder wakes within the stall threshold.
const TICKS_PER_THRESHOLD: u32 = 4;
/// Lateness that is too short to be a stall and long enough to blur a measurement.
const BLUR: Micros = Micros(10_000);

/// How well the host kept time.
#[derive(Clone, Copy, Debug, Default)]
pub struct Punctuality {
    pub wakes: u64,
    pub late: u64,
}

pub struct Recorder {
    epoch: Instant,
    threshold: Micros,
    tick: Duration,
    /// When the controller was last known to be running.
    awake: Cell<Micros>,
    last_stall: Cell<(Micros, Micros)>,
    punctuality: Cell<Punctuality>,
    history: RefCell<History>,
    /// Events that the workload has yet to see.
    inbox: RefCell<Vec<Event>>,
    failed: Cell<bool>,
    changed: Notify,
}

struct History {
    /// None once it is closed.
    file: Option<File>,
    write_error: Option<io::Error>,
    checker: Checker,
    start: Start,
    lines: u64,
    last: Micros,
}

impl Recorder {
    pub fn create(folder: &Path, start: Start, stall_threshold: Duration) -> Result<Rc<Self>> {
        let path = folder.join(HISTORY);
        let first = line(&Record { t: Micros(0), event: Event::Start(Box::new(start.clone())) });
        let file =
            File::create_new(&path).and_then(|mut file| file.write_all(&first).map(|()| file));
        let file = file.with_context(|| format!("cannot write {}", path.display()))?;
        let history = History {
            file: Some(file),
            write_error: None,
            checker: Checker::new(&start)?,
            start,
            lines: 1,
            last: Micros(0),
        };
        let recorder = Rc::new(Self {
            epoch: Instant::now(),
            threshold: stall_threshold.into(),
            tick: stall_threshold / TICKS_PER_THRESHOLD,
            awake: Cell::default(),
            last_stall: Cell::default(),
            punctuality: Cell::default(),
            history: RefCell::new(history),
            inbox: RefCell::default(),
            failed: Cell::new(false),
            changed: Notify::new(),
        });
        tokio::task::spawn_local(recorder.clone().keep_time());
        Ok(recorder)
    }

    async fn keep_time(self: Rc<Self>) {
        loop {
            let due = self.now() + self.tick.into();
            tokio::time::sleep(self.tick).await;
            let Punctuality { wakes, late } = self.punctuality.get();
            self.punctuality.set(Punctuality {
                wakes: wakes + 1,
                late: late + u64::from(self.now() > due + BLUR),
            });
        }
    }

    /// Every look at the clock is a check for a stall, so a stall is recorded before anything later.
    pub fn now(&self) -> Micros {
        let now = Micros::from(self.epoch.elapsed());
        let since = self.awake.replace(now);
        if now - since > self.threshold + self.tick.into() {
            self.last_stall.set((since, now));
            self.append(now, vec![Event::Stall { since }]);
        }
        now
    }

    /// A time by which all output that had been written was read, seen from `now`.
    pub fn last_sure_read(&self, now: Micros) -> Micros {
        let ((began, ended), usual) =
            (self.last_stall.get(), now - self.threshold - self.tick.into());
        if usual < ended { began - self.threshold } else { usual }
    }

    pub fn record(&self, event: Event) {
        self.record_together(vec![event]);
    }

    /// The events share one time, and the cluster is judged after the last of them.
    pub fn record_together(&self, events: Vec<Event>) {
        self.append(self.now(), events);
    }

    /// Only the first error is kept: it ends the trial, and any others follow from it.
    pub fn error(&self, message: String) {
        self.record(Event::Error { message });
    }

    fn append(&self, now: Micros, events: Vec<Event>) {
        let history = &mut *self.history.borrow_mut();
        let Some(file) = &mut history.file else {
            return;
        };
        history.last = now.max(history.last + Micros(1));
        let mut bytes = Vec::new();
        for event in events {
            if matches!(event, Event::Error { .. }) && self.failed.replace(true) {
                continue;
            }
            let record = Record { t: history.last, event };
            log(&record);
            history.lines += 1;
            bytes.extend(line(&record));
            history
                .checker
                .push(history.lines, &record)
                .expect("the recorder writes well-formed histories");
            if matches!(record.event, Event::Status(_) | Event::Vote(_) | Event::Act(_)) {
                self.inbox.borrow_mut().push(record.event);
            }
        }
        history.checker.settle();
        // Unbuffered, so that a controller that is killed leaves all that it saw.
        if let Err(error) = file.write_all(&bytes) {
            (history.file, history.write_error) = (None, Some(error));
            self.failed.set(true);
        }
        self.changed.notify_waiters();
    }

    pub fn cluster(&self) -> Ref<'_, Cluster> {
        Ref::map(self.history.borrow(), |history| history.checker.cluster())
    }

    /// A broken bound counts at once, though the checker will see it only with the next event.
    pub fn has_violation(&self) -> bool {
        let History { checker, start, .. } = &*self.history.borrow();
        let overdue = checker.cluster().overdue_at().is_some_and(|at| at < self.awake.get());
        let bounded = || start.checks.iter().any(|it| it == Check::BoundedRecovery.name());
        !checker.violations().is_empty() || (overdue && bounded())
    }

    pub fn take_inbox(&self) -> Vec<Event> {
        self.inbox.take()
    }

    /// Waits until something is recorded, or until `deadline`.
    pub async fn changed_or(&self, deadline: Micros) {
        let _ =
            tokio::time::timeout_at((self.epoch + deadline.into()).into(), self.changed.notified())
                .await;
    }

    /// Waits until there is an error.
    pub async fn failed(&self) {
        while !self.failed.get() {
            self.changed.notified().await;
        }
    }

    /// Nothing is recorded after this, so stopping the nodes is no part of the history.
    pub fn close(&self) -> Result<(Judgement, Punctuality)> {
        let history = &mut *self.history.borrow_mut();
        history.file = None;
        let checker = std::mem::replace(&mut history.checker, Checker::new(&history.start)?);
        history.write_error.take().map_or(Ok(()), Err)?;
        Ok((checker.finish(), self.punctuality.get()))
    }
}

fn line(record: &Record) -> Vec<u8> {
    let mut bytes = serde_json::to_vec(record).expect("events have no maps with odd keys");
    bytes.push(b'\n');
    bytes
}

fn log(record: &Record) {
    let text = || String::from_utf8_lossy(line(record).trim_ascii_end()).into_owned();
    match &record.event {
        Event::Fault { .. } | Event::Step { .. } | Event::Stall { .. } | Event::Error { .. } => {
            tracing::info!("{}", text())
        }
        Event::Status(status) if status.leads() => tracing::info!("{}", text()),
        _ => tracing::debug!("{}", text()),
    }
}
