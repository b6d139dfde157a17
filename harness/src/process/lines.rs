//! Lines from a pipe whose writer may flood it, never end a line, or write any bytes at all.

use std::cell::{Cell, RefCell};
use std::io;
use std::os::fd::AsFd;

use nix::poll::{PollFd, PollFlags, PollTimeout, poll};
use tokio::net::unix::pipe::Receiver;

pub const MAX_LINE_BYTES: usize = 1 << 20;
/// Small, so that a flood takes turns with the proxies.
const TURN_BYTES: usize = 8 << 10;

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Line<'a> {
    pub bytes: &'a [u8],
    /// False for each piece of a line that is over the limit.
    pub whole: bool,
}

#[derive(Default)]
struct Splitter {
    partial: Vec<u8>,
    overlong: bool,
}

impl Splitter {
    fn feed(&mut self, mut bytes: &[u8], each: &mut impl FnMut(Line)) {
        while let Some(end) = memchr::memchr(b'\n', bytes) {
            self.end_line(&bytes[..end], each);
            bytes = &bytes[end + 1..];
        }
        self.partial.extend_from_slice(bytes);
        if self.partial.len() > MAX_LINE_BYTES {
            self.overlong = true;
            each(Line { bytes: &self.partial, whole: false });
            self.partial.clear();
        }
    }

    fn end_line(&mut self, tail: &[u8], each: &mut impl FnMut(Line)) {
        let bytes = match self.partial.is_empty() {
            true => tail,
            false => {
                self.partial.extend_from_slice(tail);
                &self.partial
            }
        };
        each(Line {
            bytes: bytes.strip_suffix(b"\r").unwrap_or(bytes),
            whole: !std::mem::take(&mut self.overlong),
        });
        self.partial.clear();
    }
}

pub struct LineReader {
    pipe: Receiver,
    splitter: RefCell<Splitter>,
    total: Cell<usize>,
}

impl LineReader {
    pub fn new(pipe: Receiver) -> Self {
        Self { pipe, splitter: RefCell::default(), total: Cell::new(0) }
    }

    /// Waits for output and takes one turn's worth. False at the end of the stream.
    pub async fn next(&self, mut each: impl FnMut(Line)) -> io::Result<bool> {
        loop {
            self.pipe.readable().await?;
            match self.pipe.try_io(|| self.read(&mut each)) {
                Err(error) if error.kind() == io::ErrorKind::WouldBlock => {}
                read => return read.map(|count| count > 0),
            }
        }
    }

    /// Takes all that was written before this call, and little more.
    pub fn drain(&self, mut each: impl FnMut(Line)) -> io::Result<()> {
        let mut left = None;
        while left != Some(0) {
            match self.read(&mut each) {
                Ok(TURN_BYTES) => {}
                Err(error) if error.kind() != io::ErrorKind::WouldBlock => return Err(error),
                _ => break,
            }
            let capacity = || {
                nix::fcntl::fcntl(&self.pipe, nix::fcntl::F_GETPIPE_SZ).map(|bytes| bytes as usize)
            };
            left = Some(left.map_or_else(capacity, Ok)?.saturating_sub(TURN_BYTES));
        }
        Ok(())
    }

    /// Whether nothing is waiting to be read.
    pub fn is_empty(&self) -> io::Result<bool> {
        let mut pipe = [PollFd::new(self.pipe.as_fd(), PollFlags::POLLIN)];
        poll(&mut pipe, PollTimeout::ZERO)?;
        Ok(pipe[0].revents().is_some_and(|it| !it.contains(PollFlags::POLLIN)))
    }

    /// Whether the writer has stopped in the middle of a line, after whole blocks of this size.
    pub fn stopped_at_multiple_of(&self, block: usize) -> bool {
        let mid_line = !self.splitter.borrow().partial.is_empty();
        mid_line && self.total.get().is_multiple_of(block) && self.is_empty().unwrap_or(false)
    }

    /// What followed the last newline.
    pub fn take_unfinished(&self) -> Vec<u8> {
        std::mem::take(&mut self.splitter.borrow_mut().partial)
    }

    fn read(&self, each: &mut impl FnMut(Line)) -> io::Result<usize> {
        let mut buffer = [0; TURN_BYTES];
        let count = nix::unistd::read(&self.pipe, &mut buffer)?;
        self.total.set(self.total.get().wrapping_add(count));
        self.splitter.borrow_mut().feed(&buffer[..count], each);
        Ok(count)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn split(chunks: &[&[u8]]) -> Vec<(usize, bool)> {
        let (mut splitter, mut lines) = (Splitter::default(), Vec::new());
        for chunk in chunks {
            splitter.feed(chunk, &mut |line| lines.push((line.bytes.len(), line.whole)));
        }
        lines
    }

    #[test]
    fn lines_are_the_same_however_they_arrive() {
        assert_eq!(split(&[b"one\r\n\nthree\nrest"]), [(3, true), (0, true), (5, true)]);
        assert_eq!(
            split(&[b"on", b"e\r", b"\n\nthree", b"\nrest"]),
            [(3, true), (0, true), (5, true)]
        );
    }

    #[test]
    fn every_piece_of_an_overlong_line_is_marked_and_the_next_line_is_not() {
        let long = vec![b'x'; MAX_LINE_BYTES + 1];
        assert_eq!(split(&[&long, b"tail\nnext\n"]), [(long.len(), false), (4, false), (4, true)]);
    }
}
