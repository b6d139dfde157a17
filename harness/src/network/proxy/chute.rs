//! Moves bytes from socket to socket inside the kernel, which spares bulk transfers two copies.

use std::io::{self, PipeReader, PipeWriter};
use std::os::fd::AsFd;
use std::task::{Context, Poll, ready};

use nix::fcntl::{FcntlArg, SpliceFFlags, fcntl, splice};
use tokio::io::Interest;
use tokio::net::TcpStream;

const CAPACITY: usize = 1 << 20;

pub struct Chute {
    reader: PipeReader,
    writer: PipeWriter,
}

impl Chute {
    /// None if the limits on pipes leave no room for one that is worth using.
    pub fn open() -> Option<Self> {
        let (reader, writer) = io::pipe().ok()?;
        fcntl(&writer, FcntlArg::F_SETPIPE_SZ(CAPACITY as i32)).ok()?;
        Some(Self { reader, writer })
    }

    /// Like a read. The chute must be empty.
    pub fn poll_fill(&self, cx: &mut Context, from: &TcpStream) -> Poll<io::Result<usize>> {
        loop {
            ready!(from.poll_read_ready(cx))?;
            match from.try_io(Interest::READABLE, || shift(from, &self.writer)) {
                Err(error) if error.kind() == io::ErrorKind::WouldBlock => {}
                moved => return Poll::Ready(moved),
            }
        }
    }

    /// Like a write. The chute must not be empty.
    pub fn poll_empty(&self, cx: &mut Context, to: &TcpStream) -> Poll<io::Result<usize>> {
        loop {
            ready!(to.poll_write_ready(cx))?;
            match to.try_io(Interest::WRITABLE, || shift(&self.reader, to)) {
                Err(error) if error.kind() == io::ErrorKind::WouldBlock => {}
                moved => return Poll::Ready(moved),
            }
        }
    }
}

fn shift(from: impl AsFd, to: impl AsFd) -> io::Result<usize> {
    Ok(splice(from, None, to, None, CAPACITY, SpliceFFlags::SPLICE_F_NONBLOCK)?)
}
