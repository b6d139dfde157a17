//! The keeper's own program, which does for a trial what a process with several threads may not.
//!
//! Its standard input is a socket to the controller. It reads the number of hosts, and answers with
//! a namespace and a TUN device for each. After that, each byte that it reads names a host, and it
//! answers with a TCP socket of that host's. It ends when the controller closes the socket.

use std::fs::File;
use std::io::{self, Read};
use std::os::fd::AsFd;
use std::os::unix::net::UnixStream;

use anyhow::{Context, Result, anyhow};
use nix::sched::{CloneFlags, setns};
use nix::sys::socket::{AddressFamily, SockFlag, SockType, socket};
use usurp_checker::EndPoint;

use super::subnet;
use crate::os::{self, TUN_DEVICE};

/// The first argument that makes the binary a keeper.
pub const ARGUMENT: &str = "--keeper";

const ALLOW_NAMESPACES: &str = "On Ubuntu 24.04 and later, run `sudo sysctl kernel.apparmor_restrict_unprivileged_userns=0`; \
     in Docker, add `--cap-add SYS_ADMIN --cap-add NET_ADMIN --device /dev/net/tun`; \
     elsewhere, see that `sysctl user.max_user_namespaces` is not 0, or run as root";
const ALLOW_TUN: &str = "Run `sudo modprobe tun` if it is missing, and `sudo chmod 666 /dev/net/tun` (its mode on most \
     distributions) if it is root's alone; in Docker, add `--cap-add NET_ADMIN --device /dev/net/tun`";

pub fn run() -> Result<()> {
    nix::sys::prctl::set_name(c"usurp-keeper")?;
    let control = UnixStream::from(io::stdin().as_fd().try_clone_to_owned()?);
    let mut orders = io::BufReader::new(&control).bytes();
    let count = orders.next().context("the controller is gone")??;
    let mut namespaces = Vec::new();
    for host in 0..count {
        let (namespace, tun) = make_host(EndPoint(host.into()))?;
        os::send_file(&control, host, &namespace)?;
        os::send_file(&control, host, &tun)?;
        namespaces.push(namespace);
    }
    for host in orders {
        let host = host?;
        setns(&namespaces[usize::from(host)], CloneFlags::CLONE_NEWNET)?;
        let socket = socket(AddressFamily::Inet, SockType::Stream, SockFlag::SOCK_NONBLOCK, None)?;
        os::send_file(&control, host, &socket)?;
    }
    Ok(())
}

fn make_host(host: EndPoint) -> Result<(File, File)> {
    // Some systems let anyone make a user namespace, and then allow nothing in it.
    let namespace = os::leave_network()
        .and_then(|namespace| os::raise_loopback().map(|()| namespace))
        .map_err(|error| anyhow!("cannot make a network namespace: {error}. {ALLOW_NAMESPACES}"))?;
    let tun = os::create_tun(subnet::address_of(host), subnet::NETMASK)
        .map_err(|error| anyhow!("cannot use {TUN_DEVICE}: {error}. {ALLOW_TUN}"))?;
    Ok((namespace, tun))
}
