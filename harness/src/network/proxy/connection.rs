//! One proxied connection, from its acceptance to its end.

use std::future::poll_fn;
use std::io::{self, ErrorKind};
use std::net::SocketAddr;
use std::rc::Rc;
use std::task::{Context, Poll};
use std::time::{Duration, Instant};

use tokio::net::{TcpListener, TcpStream};
use usurp_checker::EndPoint;
use usurp_workloads::{CutMode, Link};

use super::flow::{Flow, Outcome, Wire};
use super::switchboard::Switchboard;
use crate::network::sockets;

/// One listener's way to a node's port.
#[derive(Clone)]
pub struct Entrance {
    pub board: Rc<Switchboard>,
    /// None if anyone may dial here, so that each connection has to be traced.
    pub source: Option<EndPoint>,
    pub to: EndPoint,
    pub upstream: SocketAddr,
}

impl Entrance {
    pub async fn serve(self, listener: TcpListener) {
        let error = loop {
            match listener.accept().await {
                Ok((near, peer)) => drop(tokio::task::spawn_local(self.clone().admit(near, peer))),
                Err(error) if error.kind() == ErrorKind::ConnectionAborted => {}
                Err(error) => break error,
            }
        };
        self.fail(&error);
    }

    fn fail(&self, error: &io::Error) {
        (self.board.complain)(format!(
            "the proxy for {} failed: {error}",
            self.board.names[self.to.0]
        ));
    }

    async fn admit(self, near: TcpStream, peer: SocketAddr) {
        self.board.used.set(true);
        let carried = async {
            near.set_nodelay(true)?;
            let from = match self.source {
                Some(source) => Some(source),
                None => sockets::inode(peer, near.local_addr()?)?
                    .and_then(|inode| self.board.owners.find(inode)),
            };
            let resets = from.map_or(0, |from| self.board.resets(from, self.to));
            Connection { entrance: &self, from, resets, accepted: Instant::now() }.carry(near).await
        };
        if let Err(error) = carried.await {
            self.fail(&error);
        }
    }
}

struct Connection<'a> {
    entrance: &'a Entrance,
    /// None if its source could not be found.
    from: Option<EndPoint>,
    /// How often its link had been reset when it was accepted.
    resets: u64,
    accepted: Instant,
}

/// The two directions: from the dialler, and to it.
type Links = [Link; 2];

impl Connection<'_> {
    async fn carry(&self, near: TcpStream) -> io::Result<()> {
        let board = &self.entrance.board;
        if !self.until_open(0).await {
            if self.from.is_none() && near.peek(&mut [0]).await.is_ok_and(|bytes| bytes > 0) {
                self.report_untraced();
            }
            return near.set_zero_linger();
        }
        let far = match board.dialer.connect(self.entrance.upstream).await {
            Ok(far) => far,
            Err(error)
                if matches!(
                    error.kind(),
                    ErrorKind::ConnectionRefused | ErrorKind::ConnectionReset | ErrorKind::TimedOut
                ) =>
            {
                // The refusal is news from the far side, so it does not cross a cut either.
                self.until_open(1).await;
                return near.set_zero_linger();
            }
            Err(error) => return Err(error),
        };
        let mut relay = Relay { sockets: [near, far], flows: Default::default() };
        loop {
            let changed = board.changed.notified();
            let Some(links) = self.links() else {
                self.report_untraced();
                return relay.sockets.iter().try_for_each(TcpStream::set_zero_linger);
            };
            let wires = links.map(|link| Wire { link, latency: board.latency });
            relay.flows.iter_mut().zip(&wires).for_each(|(flow, wire)| flow.rewire(wire));
            tokio::select! {
                // A change comes first, or bytes could cross a link that has just been cut.
                biased;
                () = changed => {}
                ended = poll_fn(|cx| relay.poll(cx, &wires)) => match ended? {
                    Some(side) => return pass_reset(&relay.sockets[side]).await,
                    None => return Ok(()),
                },
            }
        }
    }

    /// None if the connection is to be reset.
    fn links(&self) -> Option<Links> {
        let (board, to) = (&self.entrance.board, self.entrance.to);
        let table = board.links.borrow();
        let Some(from) = self.from else {
            // It could be anyone's, so it goes on only while that makes no difference.
            let peers = (0..board.names.len()).map(EndPoint).filter(|peer| *peer != to);
            let mut ways = peers.map(|peer| [table[(peer, to)], table[(to, peer)]]);
            let way = ways.next().unwrap_or_default();
            let alike = ways.all(|other| other == way);
            return (alike && way.iter().all(|link| link.cut.is_none())).then_some(way);
        };
        let links = [table[(from, to)], table[(to, from)]];
        let reset = board.resets(from, to) != self.resets
            || links.iter().any(|link| link.cut == Some(CutMode::Reset));
        (!reset).then_some(links)
    }

    /// False if the connection is to be reset first.
    async fn until_open(&self, direction: usize) -> bool {
        loop {
            match self.links() {
                Some(links) if links[direction].cut.is_some() => {
                    self.entrance.board.changed.notified().await
                }
                links => return links.is_some(),
            }
        }
    }

    /// Dropping an untraced connection may have cut a link that the history calls healthy.
    fn report_untraced(&self) {
        let board = &self.entrance.board;
        if self.from.is_none() && !board.owners.died_around(self.accepted) {
            (board.complain)(format!(
                "a connection to {} was reset during a fault because its source could not be found; \
                 for programs with short-lived connections use `addressing: per-link`",
                board.names[self.entrance.to.0]
            ));
        }
    }
}

/// Flow `n` reads socket `n` and writes the other.
struct Relay {
    sockets: [TcpStream; 2],
    flows: [Flow; 2],
}

impl Relay {
    /// Ready at the connection's end, with the socket that has to be told of a reset, if any.
    fn poll(&mut self, cx: &mut Context, wires: &[Wire; 2]) -> Poll<io::Result<Option<usize>>> {
        for (side, wire) in wires.iter().enumerate() {
            let [near, far] = &mut self.sockets;
            let (from, to) = if side == 0 { (near, far) } else { (far, near) };
            match self.flows[side].poll(cx, from, to, wire)? {
                Poll::Ready(Outcome::SourceReset) => return Poll::Ready(Ok(Some(1 - side))),
                Poll::Ready(Outcome::DestinationGone) => {
                    self.flows[1 - side].expect_reset();
                    cx.waker().wake_by_ref();
                }
                Poll::Ready(Outcome::Closed) | Poll::Pending => {}
            }
        }
        if self.flows.iter().all(Flow::is_over) { Poll::Ready(Ok(None)) } else { Poll::Pending }
    }
}

/// A reset discards what the socket has not sent yet, so it waits its turn.
async fn pass_reset(socket: &TcpStream) -> io::Result<()> {
    while socket.peer_addr().is_ok() && crate::os::unsent_bytes(socket)? > 0 {
        tokio::time::sleep(Duration::from_millis(1)).await;
    }
    socket.set_zero_linger()
}
