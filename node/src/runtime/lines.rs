//! JSON lines over a TCP connection that never blocks.

use std::io::{self, ErrorKind, Read, Write};
use std::net::{SocketAddr, TcpListener, TcpStream};
use std::os::fd::AsFd;

use anyhow::Context;
use nix::poll::{PollFd, PollFlags};
use serde::Serialize;
use serde::de::DeserializeOwned;

/// Room for a snapshot of a few hundred thousand registers.
const LONGEST_LINE: usize = 16 << 20;

pub fn encode(value: &impl Serialize, text: &mut Vec<u8>) {
    serde_json::to_writer(&mut *text, value).expect("our own types are all valid JSON");
    text.push(b'\n');
}

pub fn encode_all(values: &[impl Serialize]) -> Vec<u8> {
    let mut text = Vec::new();
    values.iter().for_each(|value| encode(value, &mut text));
    text
}

/// The standard library sets `SO_REUSEADDR`, so a restarted node gets its port back at once.
pub fn listen(address: SocketAddr) -> anyhow::Result<TcpListener> {
    let listener =
        TcpListener::bind(address).with_context(|| format!("cannot listen on {address}"))?;
    listener.set_nonblocking(true)?;
    Ok(listener)
}

/// Writes as much of `unsent` as the kernel takes, and removes that much.
pub fn flush(mut stream: &TcpStream, unsent: &mut Vec<u8>) -> io::Result<()> {
    if !unsent.is_empty() {
        match stream.write(unsent) {
            Ok(written) => drop(unsent.drain(..written)),
            Err(error) if error.kind() == ErrorKind::WouldBlock => {}
            Err(error) => return Err(error),
        }
    }
    Ok(())
}

/// A connection that we accepted.
pub struct Incoming {
    pub stream: TcpStream,
    /// Nothing more will arrive, though lines may be left to take.
    pub ended: bool,
    received: Vec<u8>,
    /// Where in `received` the next line starts, and how far we have looked for its end.
    taken: usize,
    searched: usize,
}

impl Incoming {
    pub fn accept(listener: &TcpListener) -> io::Result<Self> {
        let (stream, _) = listener.accept()?;
        stream.set_nonblocking(true)?;
        stream.set_nodelay(true)?;
        Ok(Incoming { stream, ended: false, received: Vec::new(), taken: 0, searched: 0 })
    }

    pub fn watch(&self, events: PollFlags) -> PollFd<'_> {
        PollFd::new(self.stream.as_fd(), events)
    }

    pub fn receive(&mut self) {
        self.searched -= self.taken;
        self.received.drain(..std::mem::take(&mut self.taken));
        let mut chunk = [0; 16 << 10];
        match self.stream.read(&mut chunk) {
            Ok(length @ 1..) if self.received.len() < LONGEST_LINE => {
                self.received.extend_from_slice(&chunk[..length]);
            }
            Err(error) if error.kind() == ErrorKind::WouldBlock => {}
            _ => self.ended = true,
        }
    }

    pub fn next_line<T: DeserializeOwned>(&mut self) -> Option<serde_json::Result<T>> {
        let unsearched = &self.received[self.searched..];
        let Some(length) = unsearched.iter().position(|&byte| byte == b'\n') else {
            self.searched = self.received.len();
            return None;
        };
        self.searched += length + 1;
        let start = std::mem::replace(&mut self.taken, self.searched);
        Some(serde_json::from_slice(&self.received[start..self.taken]))
    }
}
