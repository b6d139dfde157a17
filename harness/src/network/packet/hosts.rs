//! The controller's handle on a trial's namespaces, and on the [`keeper`] that made them.

use std::fs;
use std::io::{self, Write};
use std::net::{IpAddr, SocketAddr};
use std::os::fd::{AsRawFd, OwnedFd};
use std::os::unix::net::UnixStream;
use std::os::unix::process::CommandExt;
use std::path::PathBuf;
use std::process::{Child, Command, Stdio};
use std::rc::Rc;

use anyhow::{Result, anyhow, ensure};
use tokio::io::{AsyncWriteExt, Interest};
use tokio::net::TcpSocket;
use tokio::sync::Mutex;
use usurp_checker::EndPoint;

use super::{keeper, subnet};
use crate::network::AddressBook;
use crate::os::{self, Namespace, Tun};
use crate::target::Member;

/// Below the ports that the kernel hands to outgoing connections.
const FIRST_PORT: u16 = 10_001;

/// Fails, with the remedy, where a trial could not have its packet network.
pub fn check_allowed(changes_user: bool) -> Result<()> {
    let (keeper, ..) = Keeper::start(1)?;
    ensure!(
        !changes_user || keeper.user_namespace()?.is_none(),
        "root needs CAP_SYS_ADMIN to run a target that has a `user`; grant it, or run usurp as that user"
    );
    Ok(())
}

/// Dropping it ends the process.
struct Keeper(Child);

struct Host {
    namespace: OwnedFd,
    tun: OwnedFd,
}

impl Keeper {
    fn start(count: usize) -> Result<(Self, UnixStream, Vec<Host>)> {
        let (mut control, theirs) = UnixStream::pair()?;
        control.write_all(&[count as u8])?;
        let child = Command::new("/proc/self/exe")
            .arg0("usurp")
            .arg(keeper::ARGUMENT)
            // Ctrl-C is for the controller.
            .process_group(0)
            .stdin(OwnedFd::from(theirs))
            .stdout(Stdio::null())
            .stderr(Stdio::piped())
            .spawn()?;
        let mut keeper = Self(child);
        let next = || os::receive_file(&control).map(|(_, file)| file);
        let host = |_| Ok(Host { namespace: next()?, tun: next()? });
        match (0..count).map(host).collect::<io::Result<_>>() {
            Ok(hosts) => Ok((keeper, control, hosts)),
            Err(error) => {
                drop(control);
                let said = keeper.0.stderr.take().map(io::read_to_string).transpose()?;
                let said = said.filter(|said| !said.is_empty());
                Err(said.map_or(error.into(), |said| anyhow!(said)))
            }
        }
    }

    /// The one that it had to make, if any.
    fn user_namespace(&self) -> io::Result<Option<PathBuf>> {
        let path = PathBuf::from(format!("/proc/{}/ns/user", self.0.id()));
        let is_ours = fs::read_link(&path)? == fs::read_link("/proc/self/ns/user")?;
        Ok((!is_ours).then_some(path))
    }
}

impl Drop for Keeper {
    fn drop(&mut self) {
        // Both fail only if it is gone already.
        let _ = self.0.kill().and_then(|()| self.0.wait());
    }
}

pub struct Hosts {
    control: Mutex<tokio::net::UnixStream>,
    /// Guards open these through procfs.
    namespaces: Vec<OwnedFd>,
    /// The owner of each port, counting from the first.
    ports: Vec<EndPoint>,
    complain: Rc<dyn Fn(String)>,
    _keeper: Keeper,
}

impl Hosts {
    pub(super) fn new(
        members: &[Member],
        complain: Rc<dyn Fn(String)>,
    ) -> Result<(Self, AddressBook, Vec<Tun>)> {
        let (keeper, control, made) = Keeper::start(members.len())?;
        // As on the proxy network, no two end points share a port, so a port alone can name one.
        let mut ports = Vec::new();
        let mut addresses = AddressBook::new(members, |host, _| {
            ports.push(host);
            (subnet::address_of(host), FIRST_PORT + ports.len() as u16 - 1).into()
        });
        let (user, controller) = (keeper.user_namespace()?, std::process::id());
        let (mut namespaces, mut tuns) = (Vec::new(), Vec::new());
        for Host { namespace, tun } in made {
            addresses.namespaces.push(Namespace {
                user: user.clone(),
                net: format!("/proc/{controller}/fd/{}", namespace.as_raw_fd()).into(),
            });
            namespaces.push(namespace);
            tuns.push(Tun::new(tun)?);
        }
        control.set_nonblocking(true)?;
        let hosts = Self {
            control: Mutex::new(tokio::net::UnixStream::from_std(control)?),
            namespaces,
            ports,
            complain,
            _keeper: keeper,
        };
        Ok((hosts, addresses, tuns))
    }

    /// The end point that an address belongs to. On loopback, its port tells.
    pub fn owner(&self, address: SocketAddr) -> Option<EndPoint> {
        match address.ip() {
            IpAddr::V4(ip) if ip.is_loopback() => {
                let at = address.port().checked_sub(FIRST_PORT)?;
                self.ports.get(usize::from(at)).copied()
            }
            IpAddr::V4(ip) => subnet::host_at(ip, self.namespaces.len()),
            IpAddr::V6(_) => None,
        }
    }

    /// A socket inside the end point's own namespace, so its traffic passes no link.
    pub async fn socket(&self, host: EndPoint) -> io::Result<TcpSocket> {
        let socket = self.fetch(host.0 as u8).await.inspect_err(|error| {
            // Otherwise it would pass for a node that does not answer.
            (self.complain)(format!("cannot get a socket in a node's namespace: {error}"))
        })?;
        Ok(TcpSocket::from_std_stream(socket.into()))
    }

    async fn fetch(&self, host: u8) -> io::Result<OwnedFd> {
        let mut control = self.control.lock().await;
        control.write_u8(host).await?;
        // A caller that gave up has left its answer behind.
        loop {
            let receive = || os::receive_file(&*control);
            let (label, socket) = control.async_io(Interest::READABLE, receive).await?;
            if label == host {
                return Ok(socket);
            }
        }
    }
}
