//! Passing an open file to another process over a Unix socket, with one byte to say what it is.

use std::io::{self, IoSlice, IoSliceMut};
use std::os::fd::{AsRawFd, FromRawFd, OwnedFd, RawFd};

use nix::sys::socket::{ControlMessage, ControlMessageOwned, MsgFlags, recvmsg, sendmsg};

pub fn send_file(socket: &impl AsRawFd, label: u8, file: &impl AsRawFd) -> io::Result<()> {
    let files = [file.as_raw_fd()];
    sendmsg::<()>(
        socket.as_raw_fd(),
        &[IoSlice::new(&[label])],
        &[ControlMessage::ScmRights(&files)],
        MsgFlags::empty(),
        None,
    )?;
    Ok(())
}

pub fn receive_file(socket: &impl AsRawFd) -> io::Result<(u8, OwnedFd)> {
    let (mut label, mut space) = ([0], nix::cmsg_space!(RawFd));
    let mut parts = [IoSliceMut::new(&mut label)];
    let flags = MsgFlags::MSG_CMSG_CLOEXEC;
    let message = recvmsg::<()>(socket.as_raw_fd(), &mut parts, Some(&mut space), flags)?;
    let Some(ControlMessageOwned::ScmRights(files)) = message.cmsgs()?.next() else {
        return Err(io::ErrorKind::UnexpectedEof.into());
    };
    // SAFETY: the kernel has just opened it for this process, so nothing else owns it.
    Ok((label[0], unsafe { OwnedFd::from_raw_fd(files[0]) }))
}
