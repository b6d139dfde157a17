//! HTTP/1.1 on a kept connection.

use std::io;
use std::net::SocketAddr;
use std::pin::Pin;
use std::rc::Rc;
use std::task::{Context, Poll};

use anyhow::Result;
use http_body_util::BodyExt;
use hyper::client::conn::http1::{SendRequest, handshake};
use hyper_util::rt::TokioIo;
use tokio::io::AsyncWrite;
use tokio::net::tcp::OwnedWriteHalf;

use super::{Channel, MAX_REPLY_BYTES, Sent};

pub struct Connection {
    address: SocketAddr,
    sender: SendRequest<String>,
}

impl Channel {
    pub(super) async fn over_http(
        &mut self,
        address: SocketAddr,
        request: hyper::Request<String>,
    ) -> Result<(bool, Vec<u8>)> {
        let mut kept = self.http.take().filter(|kept| kept.address == address);
        if let Some(connection) = &mut kept
            && connection.sender.ready().await.is_err()
        {
            kept = None;
        }
        let mut connection = match kept {
            Some(connection) => connection,
            None => self.connect_http(address).await?,
        };
        let (head, mut body) = connection.sender.send_request(request).await?.into_parts();
        let mut bytes = Vec::new();
        while bytes.len() <= MAX_REPLY_BYTES {
            let Some(frame) = body.frame().await else {
                self.http = Some(connection);
                break;
            };
            bytes.extend_from_slice(&frame?.into_data().unwrap_or_default());
        }
        Ok((head.status.is_success(), bytes))
    }

    async fn connect_http(&self, address: SocketAddr) -> Result<Connection> {
        let (reader, writer) = self.dialer.connect(address).await?.into_split();
        let stream = tokio::io::join(reader, Announcing { writer, sent: self.sent.clone() });
        let (sender, driver) = handshake(TokioIo::new(stream)).await?;
        // It ends when the sender is dropped, and its errors reach the caller through the sender.
        tokio::task::spawn_local(driver);
        Ok(Connection { address, sender })
    }
}

/// hyper does not say when a request has left, and a poll has to be in place before a resume.
struct Announcing {
    writer: OwnedWriteHalf,
    sent: Rc<Sent>,
}

impl AsyncWrite for Announcing {
    fn poll_write(
        mut self: Pin<&mut Self>,
        cx: &mut Context,
        bytes: &[u8],
    ) -> Poll<io::Result<usize>> {
        let written = Pin::new(&mut self.writer).poll_write(cx, bytes);
        if matches!(written, Poll::Ready(Ok(_))) {
            self.sent.raise();
        }
        written
    }

    fn poll_flush(mut self: Pin<&mut Self>, cx: &mut Context) -> Poll<io::Result<()>> {
        Pin::new(&mut self.writer).poll_flush(cx)
    }

    fn poll_shutdown(mut self: Pin<&mut Self>, cx: &mut Context) -> Poll<io::Result<()>> {
        Pin::new(&mut self.writer).poll_shutdown(cx)
    }
}
