//! The kernel's table of TCP sockets, through sock_diag.

use std::io;
use std::net::SocketAddr;
use std::time::Duration;

use netlink_packet_core::{
    NLM_F_DUMP, NLM_F_REQUEST, NetlinkHeader, NetlinkMessage, NetlinkPayload,
};
use netlink_packet_sock_diag::inet::{
    ExtensionFlags, InetRequest, InetResponse, InetResponseBuffer, SocketId, StateFlags,
};
use netlink_packet_sock_diag::{AF_INET, AF_INET6, IPPROTO_TCP, SockDiagMessage};
use netlink_sys::{Socket, protocols::NETLINK_SOCK_DIAG};

const HEADER_BYTES: usize = 16;
/// How long Linux remembers a closed connection.
const TIME_WAIT: Duration = Duration::from_secs(60);

#[derive(Clone, Copy, Debug)]
pub struct TcpSocket {
    pub local: SocketAddr,
    pub remote: SocketAddr,
    /// Zero once no process has it open.
    pub inode: u32,
    /// What is left of its timer.
    timer: Duration,
}

pub fn established() -> io::Result<Vec<TcpSocket>> {
    dump(StateFlags::ESTABLISHED)
}

/// One end of each connection that was closed in an orderly way within `age`.
pub fn closed_within(age: Duration) -> io::Result<Vec<TcpSocket>> {
    let mut closed = dump(StateFlags::TIME_WAIT)?;
    closed.retain(|socket| socket.timer + age > TIME_WAIT);
    Ok(closed)
}

/// The inode of one IPv4 socket, while a process still has it open.
pub fn inode(local: SocketAddr, remote: SocketAddr) -> io::Result<Option<u32>> {
    let id = SocketId {
        source_port: local.port(),
        destination_port: remote.port(),
        source_address: local.ip(),
        destination_address: remote.ip(),
        interface_id: 0,
        cookie: [0xff; 8],
    };
    match ask(AF_INET, StateFlags::all(), id, 0) {
        Err(error) if error.kind() == io::ErrorKind::NotFound => Ok(None),
        found => Ok(found?.first().map(|it| it.inode).filter(|inode| *inode != 0)),
    }
}

fn dump(states: StateFlags) -> io::Result<Vec<TcpSocket>> {
    // Programs that use one kind of socket for both families show under the second.
    let mut all = ask(AF_INET, states, SocketId::new_v4(), NLM_F_DUMP)?;
    all.extend(ask(AF_INET6, states, SocketId::new_v6(), NLM_F_DUMP)?);
    Ok(all)
}

fn ask(
    family: u8,
    states: StateFlags,
    socket_id: SocketId,
    flags: u16,
) -> io::Result<Vec<TcpSocket>> {
    let request = InetRequest {
        family,
        protocol: IPPROTO_TCP,
        extensions: ExtensionFlags::empty(),
        states,
        socket_id,
    };
    let mut header = NetlinkHeader::default();
    header.flags = NLM_F_REQUEST | flags;
    let mut message = NetlinkMessage::new(header, SockDiagMessage::InetRequest(request).into());
    message.finalize();
    let mut buffer = vec![0; message.buffer_len()];
    message.serialize(&mut buffer);
    let socket = Socket::new(NETLINK_SOCK_DIAG)?;
    socket.send(&buffer, 0)?;

    let mut found = Vec::new();
    let mut buffer = Vec::with_capacity(32 << 10);
    loop {
        buffer.clear();
        socket.recv(&mut buffer, 0)?;
        let mut rest = buffer.as_slice();
        while !rest.is_empty() {
            let reply =
                NetlinkMessage::<SockDiagMessage>::deserialize(rest).map_err(io::Error::other)?;
            let payload = &rest[HEADER_BYTES..];
            rest = &rest[reply.header.length as usize..];
            match reply.payload {
                NetlinkPayload::InnerMessage(SockDiagMessage::InetResponse(socket)) => {
                    found.push(TcpSocket::new(&socket, payload))
                }
                NetlinkPayload::Error(error) => return Err(error.to_io()),
                _ => return Ok(found),
            }
        }
        if flags & NLM_F_DUMP == 0 {
            return Ok(found);
        }
    }
}

impl TcpSocket {
    /// The parsed response leaves out the timer of a closed connection; its bytes have it.
    fn new(response: &InetResponse, bytes: &[u8]) -> Self {
        let id = &response.header.socket_id;
        Self {
            local: (id.source_address.to_canonical(), id.source_port).into(),
            remote: (id.destination_address.to_canonical(), id.destination_port).into(),
            inode: response.header.inode,
            timer: Duration::from_millis(InetResponseBuffer::new(bytes).expires().into()),
        }
    }
}
