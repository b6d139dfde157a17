//! Some bytes out and some bytes back.

use std::io::ErrorKind;
use std::net::SocketAddr;

use anyhow::{Result, ensure};
use regex::Regex;
use tokio::io::{AsyncReadExt, AsyncWriteExt};
use tokio::net::TcpStream;

use super::{Channel, MAX_REPLY_BYTES};

impl Channel {
    /// With nothing to send and nothing to wait for, connecting is all that is asked.
    pub(super) async fn over_tcp(
        &mut self,
        address: SocketAddr,
        send: Option<&str>,
        until: Option<&Regex>,
    ) -> Result<Vec<u8>> {
        let mut stream = match self.tcp.take().filter(|kept| is_idle(kept, address)) {
            Some(stream) => stream,
            None => self.dialer.connect(address).await?,
        };
        self.sent.raise();
        stream.write_all(send.unwrap_or_default().as_bytes()).await?;
        let mut bytes = Vec::with_capacity(1024);
        while (send.is_some() || until.is_some()) && bytes.len() <= MAX_REPLY_BYTES {
            if stream.read_buf(&mut bytes).await? == 0 {
                ensure!(
                    until.is_none() && !bytes.is_empty(),
                    "the connection closed before the answer ended"
                );
                break;
            }
            if until.is_some_and(|end| end.is_match(&String::from_utf8_lossy(&bytes))) {
                // A server that speaks first does so only on a new connection.
                self.tcp = send.map(|_| stream);
                break;
            }
        }
        Ok(bytes)
    }
}

/// Bytes that nobody asked for would pass for a fresh answer.
fn is_idle(stream: &TcpStream, address: SocketAddr) -> bool {
    stream.peer_addr().is_ok_and(|peer| peer == address)
        && stream.try_read(&mut [0]).is_err_and(|error| error.kind() == ErrorKind::WouldBlock)
}
