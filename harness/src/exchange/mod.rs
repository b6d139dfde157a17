//! Asking a process something and getting text back: over HTTP, over TCP, or by a command.

mod extract;
mod http;
mod tcp;

use std::cell::Cell;
use std::net::SocketAddr;
use std::rc::Rc;
use std::time::Duration;

use anyhow::{Result, anyhow, ensure};
use hyper::{HeaderMap, Method, Uri};
use regex::Regex;
use tokio::net::TcpStream;
use tokio::sync::Notify;

pub use extract::Text;

use crate::network::Dialer;
use crate::process::{Guarded, Launch};

const MAX_REPLY_BYTES: usize = 4 << 20;

#[derive(Clone, Debug)]
pub struct Call {
    pub via: Via,
    pub timeout: Duration,
}

#[derive(Clone, Debug)]
pub enum Via {
    Http { address: SocketAddr, method: Method, target: Uri, headers: HeaderMap, body: String },
    Tcp { address: SocketAddr, send: Option<String>, until: Option<Regex> },
    Command(Launch),
}

#[derive(Debug)]
pub struct Reply {
    /// False for an HTTP status outside 2xx, and for a command that failed.
    pub success: bool,
    pub text: String,
}

/// Raised once any of a request may have reached the other side.
#[derive(Default)]
pub struct Sent {
    raised: Cell<bool>,
    notify: Notify,
}

impl Sent {
    fn raise(&self) {
        self.raised.set(true);
        self.notify.notify_waiters();
    }

    pub fn is_raised(&self) -> bool {
        self.raised.get()
    }

    /// Waits for the next request to be sent.
    pub async fn next(&self) {
        self.notify.notified().await;
    }
}

/// One caller's way to one process. It keeps a connection between calls that end well.
pub struct Channel {
    dialer: Dialer,
    pub sent: Rc<Sent>,
    http: Option<http::Connection>,
    tcp: Option<TcpStream>,
}

impl Channel {
    pub fn new(dialer: Dialer) -> Self {
        Self { dialer, sent: Rc::default(), http: None, tcp: None }
    }

    /// Dropping the future drops the connection, so a late answer is never taken for the next one's.
    pub async fn call(&mut self, call: &Call) -> Result<Reply> {
        self.sent.raised.set(false);
        let timed = tokio::time::timeout(call.timeout, self.exchange(&call.via)).await;
        timed
            .map_err(|_| anyhow!("no answer within {}", humantime::format_duration(call.timeout)))?
    }

    async fn exchange(&mut self, via: &Via) -> Result<Reply> {
        let (success, bytes) = match via {
            Via::Http { address, method, target, headers, body } => {
                let mut request =
                    hyper::Request::builder().method(method).uri(target).body(body.clone())?;
                request.headers_mut().clone_from(headers);
                self.over_http(*address, request).await?
            }
            Via::Tcp { address, send, until } => {
                (true, self.over_tcp(*address, send.as_deref(), until.as_ref()).await?)
            }
            Via::Command(launch) => {
                self.dialer.note_command(launch);
                let (exit, [stdout, _]) =
                    Guarded::run(launch, MAX_REPLY_BYTES + 1, || self.sent.raise()).await?;
                ensure!(exit.failure.is_none(), "{exit}");
                (exit.code == Some(0), stdout)
            }
        };
        ensure!(bytes.len() <= MAX_REPLY_BYTES, Overlong);
        Ok(Reply { success, text: String::from_utf8_lossy(&bytes).into_owned() })
    }
}

#[derive(Debug, thiserror::Error)]
#[error("the answer is over the limit of 4 MiB")]
pub struct Overlong;
