//! Asking a node through a program of the target's, in JSON lines.

use std::cell::{Cell, RefCell};
use std::collections::BTreeMap;
use std::io;
use std::rc::Rc;

use anyhow::{Context, Result, anyhow};
use nix::sys::stat::Mode;
use serde::Deserialize;
use tokio::net::unix::pipe;
use tokio::sync::oneshot;
use usurp_checker::EndPoint;
use usurp_checker::event::{Function, Op, Phase};

use super::answer::Answer;
use crate::observe::Observers;
use crate::process::{Guarded, Launch, LineReader, Pipes};
use crate::trial::Recorder;

/// Its name in the node's log.
const PART: &str = "adapter";

pub struct Adapter {
    process: Guarded,
    input: pipe::Sender,
    last_id: Cell<u64>,
    /// By id, so an answer that comes too late is never taken for another's.
    waiting: RefCell<BTreeMap<u64, oneshot::Sender<Said>>>,
}

/// A misspelt `value` must not pass for an unwritten key, hence no unknown fields.
#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Said {
    id: u64,
    result: Phase,
    value: Option<i64>,
    reason: Option<String>,
}

impl Adapter {
    pub async fn start(
        launch: &Launch,
        node: EndPoint,
        observers: &Rc<Observers>,
        recorder: &Rc<Recorder>,
    ) -> Result<Rc<Self>> {
        // The guard's own input is its orders, so the program's comes by a named pipe.
        let folder = tempfile::tempdir()?;
        let path = folder.path().join("input");
        nix::unistd::mkfifo(&path, Mode::S_IRUSR | Mode::S_IWUSR)?;
        let input = pipe::OpenOptions::new().read_write(true).open_sender(&path)?;
        let (process, pipes) = Guarded::spawn(&Launch { input: Some(path), ..launch.clone() })?;
        process.started().await.map_err(|why| anyhow!(why))?;
        input.writable().await?;
        let adapter =
            Rc::new(Self { process, input, last_id: Cell::new(0), waiting: RefCell::default() });
        let (listener, observers, recorder) =
            (adapter.clone(), observers.clone(), recorder.clone());
        tokio::task::spawn_local(async move {
            let name = recorder.cluster().name(node).clone();
            let log = |line: &[u8]| observers.log(node, Some(PART), line);
            let problem = listener.listen(pipes, log).await;
            let last_words = observers.last_words(node);
            recorder.error(format!("the adapter of {name} {problem:#}. {last_words}"));
        });
        Ok(adapter)
    }

    /// The caller sets the time limit.
    pub async fn ask(&self, op: &Op) -> Result<Answer> {
        let id = self.last_id.get() + 1;
        self.last_id.set(id);
        let line = serde_json::json!({
            "id": id, "f": op.function, "key": op.key, "value": op.value, "expect": op.expect,
        });
        // A pipe takes a line this short whole or not at all.
        match self.input.try_write(format!("{line}\n").as_bytes()) {
            Err(error) if error.kind() == io::ErrorKind::WouldBlock => {
                return Ok(Answer::Failed("the adapter has stopped reading".into()));
            }
            written => written?,
        };
        let (sender, receiver) = oneshot::channel();
        self.waiting.borrow_mut().retain(|_, it| !it.is_closed());
        self.waiting.borrow_mut().insert(id, sender);
        let said = receiver.await?;
        let reason = said.reason.as_deref().unwrap_or("no reason");
        let reason = format!("the adapter gave {reason:.200}");
        Ok(match said.result {
            Phase::Ok if op.function == Function::Read => Answer::Found(said.value),
            Phase::Ok => Answer::Done,
            Phase::Failed => Answer::Failed(reason),
            Phase::Unknown | Phase::Invoke => Answer::Unknown(reason),
        })
    }

    pub async fn stop(&self) {
        self.process.kill().await;
    }

    /// Returns only when the adapter is of no more use, with what it did.
    async fn listen(&self, pipes: Pipes, log: impl Fn(&[u8])) -> anyhow::Error {
        let answers = async {
            let (reader, mut heard) = (LineReader::new(pipes.stdout), Ok(()));
            while heard.is_ok() {
                let more = reader.next(|line| {
                    if heard.is_ok() {
                        heard = self.hear(line.bytes);
                    }
                });
                if !more.await? {
                    break;
                }
            }
            heard
        };
        let remarks = async {
            let reader = LineReader::new(pipes.stderr);
            while reader.next(|line| log(line.bytes)).await? {}
            Ok(())
        };
        match tokio::try_join!(answers, remarks) {
            Ok(_) => anyhow!("ended with {}", self.process.ended().await),
            Err(error) => error,
        }
    }

    fn hear(&self, line: &[u8]) -> Result<()> {
        if line.trim_ascii().is_empty() {
            return Ok(());
        }
        let said: Said = serde_json::from_slice(line).with_context(|| {
            let line = String::from_utf8_lossy(line);
            format!(
                r#"wrote `{line:.200}`, which is not an answer such as {{"id":1,"result":"ok"}}"#
            )
        })?;
        if let Some(asker) = self.waiting.borrow_mut().remove(&said.id) {
            // The asker is gone if it timed out.
            asker.send(said).ok();
        }
        Ok(())
    }
}
