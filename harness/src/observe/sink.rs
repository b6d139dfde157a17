//! The sink: a named pipe that stands in for the resource that only the leader may touch.
//!
//! A short write to a pipe is atomic, so the pipe's order is the true order of the acts.

use std::io;
use std::os::unix::fs::PermissionsExt;
use std::path::Path;
use std::rc::Rc;

use nix::sys::stat::Mode;
use tokio::net::unix::pipe::OpenOptions;
use usurp_checker::Event;
use usurp_checker::event::Act;

use super::Observers;
use crate::process::{Line, LineReader};

impl Observers {
    pub fn open_sink(self: &Rc<Self>, path: &Path, for_other_users: bool) -> io::Result<()> {
        nix::unistd::mkfifo(path, Mode::S_IRUSR | Mode::S_IWUSR)?;
        if for_other_users {
            std::fs::set_permissions(path, PermissionsExt::from_mode(0o622))?;
        }
        // As a writer too, so that the pipe does not end each time that a node closes it.
        let sink = LineReader::new(OpenOptions::new().read_write(true).open_receiver(path)?);
        let observers = self.clone();
        tokio::task::spawn_local(async move {
            let error = loop {
                if let Err(error) = sink
                    .next(|line| observers.act(line))
                    .await
                    .and_then(|_| observers.mark_if_empty(&sink))
                {
                    break error;
                }
                tokio::task::yield_now().await;
            };
            observers.recorder.error(format!("cannot read the sink: {error}"));
        });
        Ok(())
    }

    fn mark_if_empty(&self, sink: &LineReader) -> io::Result<()> {
        if sink.is_empty()? {
            self.interpreter.borrow_mut().acts.sink_is_empty();
        }
        Ok(())
    }

    fn act(&self, line: Line) {
        match self.parse_act(line.bytes) {
            Ok(act) => self.recorder.record(Event::Act(act)),
            Err(why) => {
                let line = String::from_utf8_lossy(line.bytes);
                self.recorder
                    .error(format!("cannot judge this act, because {why}:\n    {line:.300}"));
            }
        }
    }

    fn parse_act(&self, line: &[u8]) -> Result<Act, String> {
        let mut act: Act = serde_json::from_slice(line)
            .map_err(|error| format!(r#"it is not like {{"node":"n1","token":7}} ({error})"#))?;
        let node = self
            .recorder
            .cluster()
            .find(&act.node)
            .filter(|node| self.recorder.cluster().nodes().contains(*node));
        let node = node.ok_or("it names no node")?;
        if act.term.or(act.token).is_none() {
            self.catch_up(node);
            let reign = self.interpreter.borrow_mut().acts.number(node, &act.group);
            act.term =
                Some(reign.ok_or("it has no `term` or `token`, and its node has logged no win")?);
        }
        Ok(act)
    }
}
