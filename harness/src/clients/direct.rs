//! Asking a node with the target's own requests.

use std::cell::RefCell;
use std::io;
use std::time::Duration;

use anyhow::{Result, anyhow};
use tokio::sync::Semaphore;
use usurp_checker::event::{Function, Op};

use super::answer::Answer;
use crate::exchange::{Call, Channel};
use crate::network::Dialer;
use crate::target::Requests;

/// To one node. Further operations wait for a connection, and may time out meanwhile.
pub const MOST_CONNECTIONS: usize = 64;

pub struct Direct {
    requests: Requests,
    dialer: Dialer,
    idle: RefCell<Vec<Channel>>,
    room: Semaphore,
}

impl Direct {
    pub fn new(requests: Requests, dialer: Dialer) -> Self {
        Self { requests, dialer, idle: RefCell::default(), room: Semaphore::new(MOST_CONNECTIONS) }
    }

    /// The caller sets the time limit.
    pub async fn ask(&self, op: &Op) -> Result<Answer> {
        let call = self.requests.call(op);
        let call = Call {
            timeout: Duration::MAX,
            ..call.map_err(|mistake| anyhow!("{}", mistake.message))?
        };
        let _room = self.room.acquire().await?;
        let kept = self.idle.borrow_mut().pop();
        let mut channel = kept.unwrap_or_else(|| Channel::new(self.dialer.clone()));
        let reply = match channel.call(&call).await {
            Ok(reply) => reply,
            Err(error) => {
                let cause = error.downcast_ref().map(io::Error::kind);
                let refused = cause == Some(io::ErrorKind::ConnectionRefused);
                return Ok(match refused && !channel.sent.is_raised() {
                    true => Answer::Failed(format!("{error:#}")),
                    false => Answer::Unknown(format!("{error:#}")),
                });
            }
        };
        self.idle.borrow_mut().push(channel);
        let Requests { read, write, cas, .. } = &self.requests;
        match (op.function, cas) {
            (Function::Read, _) => Answer::to_read(read, &reply),
            (Function::Cas, Some(cas)) => Ok(Answer::to_change(cas, &reply)),
            _ => Ok(Answer::to_change(write, &reply)),
        }
    }
}
