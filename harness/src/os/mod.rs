//! What needs the kernel beyond `std` and tokio. All `unsafe` is here.

#![allow(unsafe_code)]

mod alarm;
mod handover;
mod interface;
mod namespace;

use std::io;
use std::os::fd::AsRawFd;
use std::os::unix::process::CommandExt;
use std::process::Command;

use nix::sys::resource::{Resource, getrlimit, setrlimit};
use nix::sys::signal::Signal;

pub use alarm::Alarm;
pub use handover::{receive_file, send_file};
pub use interface::{TUN_DEVICE, Tun, create_tun, raise_loopback};
pub use namespace::{Namespace, leave_network};

/// Has the kernel kill the child when the calling thread ends.
pub fn die_with_parent(command: &mut Command) {
    // SAFETY: prctl is async-signal-safe, and the closure allocates nothing.
    unsafe { command.pre_exec(|| Ok(nix::sys::prctl::set_pdeathsig(Signal::SIGKILL)?)) };
}

/// How many written bytes a TCP socket has yet to get acknowledged.
pub fn unsent_bytes(socket: &impl AsRawFd) -> io::Result<usize> {
    nix::ioctl_read_bad!(output_queue, nix::libc::TIOCOUTQ, nix::libc::c_int);
    let mut bytes = 0;
    // SAFETY: the request writes one int, and `bytes` is one.
    unsafe { output_queue(socket.as_raw_fd(), &mut bytes) }?;
    Ok(bytes as usize)
}

/// Takes all the open files that this process may have, and says how many that is.
pub fn raise_open_file_limit() -> io::Result<u64> {
    // Some programs close every descriptor up to the limit, which a limit of billions makes slow.
    const ENOUGH: u64 = 1 << 16;
    let (soft, hard) = getrlimit(Resource::RLIMIT_NOFILE)?;
    let limit = hard.min(ENOUGH).max(soft);
    setrlimit(Resource::RLIMIT_NOFILE, limit, hard)?;
    Ok(limit)
}
