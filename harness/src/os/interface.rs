//! The network interfaces of the namespace that this process is in.

use std::fs::{File, OpenOptions};
use std::io::{self, Read, Write};
use std::net::{Ipv4Addr, SocketAddrV4};
use std::os::fd::{AsRawFd, OwnedFd};
use std::os::unix::fs::OpenOptionsExt;
use std::task::{Context, Poll, ready};

use nix::errno::Errno;
use nix::libc;
use nix::sys::socket::{AddressFamily, SockFlag, SockType, SockaddrIn, SockaddrLike, socket};
use tokio::io::Interest;
use tokio::io::unix::AsyncFd;

pub const TUN_DEVICE: &str = "/dev/net/tun";
const TUN_NAME: &str = "usurp0";

pub fn raise_loopback() -> io::Result<()> {
    raise(&control_socket()?, "lo")
}

/// Makes a TUN device whose only route is to its own subnet. It lasts as long as the file is open.
pub fn create_tun(address: Ipv4Addr, netmask: Ipv4Addr) -> io::Result<File> {
    let tun = OpenOptions::new()
        .read(true)
        .write(true)
        .custom_flags(libc::O_NONBLOCK)
        .open(TUN_DEVICE)?;
    set(&tun, TUN_NAME, libc::TUNSETIFF, flags(libc::IFF_TUN | libc::IFF_NO_PI))?;
    let control = control_socket()?;
    set(&control, TUN_NAME, libc::SIOCSIFADDR as _, ip(address))?;
    set(&control, TUN_NAME, libc::SIOCSIFNETMASK as _, ip(netmask))?;
    raise(&control, TUN_NAME)?;
    Ok(tun)
}

fn control_socket() -> nix::Result<OwnedFd> {
    socket(AddressFamily::Inet, SockType::Datagram, SockFlag::SOCK_CLOEXEC, None)
}

fn raise(control: &OwnedFd, name: &str) -> io::Result<()> {
    set(control, name, libc::SIOCSIFFLAGS as _, flags(libc::IFF_UP))
}

fn flags(flags: libc::c_int) -> impl FnOnce(&mut libc::ifreq) {
    move |request| request.ifr_ifru.ifru_flags = flags as libc::c_short
}

fn ip(address: Ipv4Addr) -> impl FnOnce(&mut libc::ifreq) {
    let address = SockaddrIn::from(SocketAddrV4::new(address, 0));
    // SAFETY: an IPv4 socket address is as large as the generic one, and at least as aligned.
    move |request| request.ifr_ifru.ifru_addr = unsafe { *address.as_ptr() }
}

fn set(
    file: &impl AsRawFd,
    name: &str,
    setting: libc::Ioctl,
    fill: impl FnOnce(&mut libc::ifreq),
) -> io::Result<()> {
    // SAFETY: it holds only numbers and raw pointers, for which zero is a value.
    let mut request: libc::ifreq = unsafe { std::mem::zeroed() };
    for (to, byte) in request.ifr_name.iter_mut().zip(name.bytes()) {
        *to = byte as libc::c_char;
    }
    fill(&mut request);
    // SAFETY: each setting that this file uses takes one `ifreq`, and follows no pointer in it.
    Errno::result(unsafe { libc::ioctl(file.as_raw_fd(), setting, &mut request) })?;
    Ok(())
}

/// The far side of a TUN device: each read or write is one IP packet.
pub struct Tun(AsyncFd<File>);

impl Tun {
    pub fn new(device: OwnedFd) -> io::Result<Self> {
        // SAFETY: the file owns its descriptor, and nothing here closes or swaps it.
        Ok(Self(unsafe { AsyncFd::register_with_interest(device.into(), Interest::READABLE) }?))
    }

    pub fn poll_receive(&self, cx: &mut Context, packet: &mut [u8]) -> Poll<io::Result<usize>> {
        loop {
            let mut readable = ready!(self.0.poll_read_ready(cx))?;
            if let Ok(read) = readable.try_io(|device| device.get_ref().read(packet)) {
                return Poll::Ready(read);
            }
        }
    }

    /// It never waits: the kernel takes the packet in at once.
    pub fn send(&self, packet: &[u8]) -> io::Result<()> {
        self.0.get_ref().write(packet).map(drop)
    }
}
