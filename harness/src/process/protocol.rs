//! What the controller and a guard say to each other, as JSON lines.

use std::collections::BTreeMap;
use std::fmt;
use std::path::PathBuf;

use serde::{Deserialize, Serialize};

use crate::os::Namespace;

/// The controller's first line.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Launch {
    pub program: PathBuf,
    pub arguments: Vec<String>,
    /// On top of the controller's.
    pub env: BTreeMap<String, String>,
    pub dir: PathBuf,
    /// Its standard input, which is otherwise empty.
    pub input: Option<PathBuf>,
    pub account: Option<Account>,
    pub namespace: Option<Namespace>,
}

#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub struct Account {
    pub uid: u32,
    pub gid: u32,
}

#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub enum Order {
    Pause,
    Resume,
    Terminate,
    Kill,
}

/// Sent once the kernel has confirmed it.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum Report {
    Running,
    Paused,
    /// The whole tree is gone.
    Ended(Exit),
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Exit {
    pub code: Option<i32>,
    pub signal: Option<String>,
    /// Whether an order to end came first.
    pub asked: bool,
    /// Whether descendants outlived the program, as when it daemonizes.
    pub left_children: bool,
    /// What went wrong on our side, if it was not the program that ended things.
    pub failure: Option<String>,
}

impl Exit {
    pub fn failed(why: impl fmt::Display) -> Self {
        Self { failure: Some(why.to_string()), ..Self::default() }
    }
}

impl fmt::Display for Exit {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match (&self.failure, &self.signal, self.code) {
            (Some(failure), ..) => f.write_str(failure),
            (_, Some(signal), _) => write!(f, "signal {signal}"),
            (.., code) => write!(f, "exit status {}", code.unwrap_or_default()),
        }
    }
}

pub fn line(message: &impl Serialize) -> std::io::Result<Vec<u8>> {
    let mut bytes = serde_json::to_vec(message)?;
    bytes.push(b'\n');
    Ok(bytes)
}
