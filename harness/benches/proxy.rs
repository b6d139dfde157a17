//! The proxy against haproxy, each on one thread, in turns; and how true its delay is.
//!
//! Needs `haproxy` on PATH or in /usr/sbin.

use std::io::{Read, Write};
use std::net::{SocketAddr, TcpListener, TcpStream};
use std::os::fd::OwnedFd;
use std::process::{Child, Command};
use std::rc::Rc;
use std::sync::mpsc;
use std::thread;
use std::time::{Duration, Instant};

use anyhow::{Context, Result};
use usurp::network::proxy::ProxyNetwork;
use usurp::target::{Addressing, Member, Route};
use usurp_checker::EndPoint;

const TURNS: usize = 7;
const ROUND_TRIPS: usize = 20_000;
const BULK_BYTES: usize = 2 << 30;

struct Proxy {
    entrance: SocketAddr,
    server: TcpListener,
    /// Its thread's folder in /proc.
    task: String,
}

impl Proxy {
    fn usurp(latency: Option<&'static str>) -> Result<Self> {
        let (sender, ready) = mpsc::channel();
        let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build()?;
        thread::spawn(move || {
            tokio::task::LocalSet::new().block_on(&runtime, async {
                let members = ["a", "b"].map(|name| Member {
                    name: name.into(),
                    ports: [("peer".to_owned(), Route::Proxied)].into(),
                });
                let latency = latency.map(|text| text.parse().unwrap());
                let network = ProxyNetwork::new(
                    &members,
                    Addressing::PerLink,
                    latency,
                    Rc::default(),
                    |why| panic!("{why}"),
                );
                let network = network.await.unwrap();
                let (a, b) = (EndPoint(0), EndPoint(1));
                let server = TcpListener::bind(network.addresses.listen(b, 0)).unwrap();
                let task = format!("/proc/self/task/{}", nix::unistd::gettid());
                sender
                    .send(Self { entrance: network.addresses.dial(a, b, 0), server, task })
                    .unwrap();
                std::future::pending::<()>().await;
            });
        });
        Ok(ready.recv()?)
    }

    fn haproxy(folder: &std::path::Path) -> Result<(Self, Child)> {
        let (front, server) =
            (TcpListener::bind("127.0.0.1:0")?, TcpListener::bind("127.0.0.1:0")?);
        let (entrance, config) = (front.local_addr()?, folder.join("haproxy.cfg"));
        let timeouts = "timeout connect 1m\n timeout client 1m\n timeout server 1m";
        let listen = format!(
            "listen l\n mode tcp\n {timeouts}\n bind fd@0\n server s {}",
            server.local_addr()?
        );
        std::fs::write(&config, format!("global\n nbthread 1\n maxconn 100\n{listen}\n"))?;
        let program = which::which("haproxy").unwrap_or("/usr/sbin/haproxy".into());
        let child = Command::new(program)
            .arg("-db")
            .arg("-f")
            .arg(config)
            .stdin(OwnedFd::from(front))
            .spawn();
        let child = child.context("cannot start haproxy")?;
        Ok((Self { entrance, server, task: format!("/proc/{}", child.id()) }, child))
    }

    /// No proxy at all, which is the most that one could reach.
    fn none() -> Result<Self> {
        let server = TcpListener::bind("127.0.0.1:0")?;
        Ok(Self { entrance: server.local_addr()?, server, task: String::new() })
    }

    fn connect(&self) -> Result<[TcpStream; 2]> {
        let ends = [TcpStream::connect(self.entrance)?, self.server.accept()?.0];
        ends.iter().try_for_each(|end| end.set_nodelay(true))?;
        Ok(ends)
    }

    fn cpu(&self) -> Result<Duration> {
        let stat = std::fs::read_to_string(format!("{}/schedstat", self.task))?;
        Ok(Duration::from_nanos(stat.split(' ').next().unwrap_or_default().parse()?))
    }

    /// The median round trip and the proxy's CPU time for each message, in microseconds.
    fn ping(&self, size: usize, count: usize) -> Result<[f64; 2]> {
        let [mut near, mut far] = self.connect()?;
        thread::spawn(move || {
            let mut message = vec![0; size];
            while far.read_exact(&mut message).and_then(|()| far.write_all(&message)).is_ok() {}
        });
        let (mut message, mut times, before) = (vec![0; size], Vec::new(), self.cpu()?);
        for _ in 0..count {
            let began = Instant::now();
            near.write_all(&message)?;
            near.read_exact(&mut message)?;
            times.push(began.elapsed().as_secs_f64() * 1e6);
        }
        Ok([median(times), (self.cpu()? - before).as_secs_f64() * 1e6 / (2 * count) as f64])
    }

    /// In gigabytes a second.
    fn bulk(&self) -> Result<f64> {
        let [mut near, mut far] = self.connect()?;
        let began = Instant::now();
        let mut block = vec![0; 256 << 10];
        let sent = block.clone();
        thread::spawn(move || (0..BULK_BYTES / sent.len()).try_for_each(|_| near.write_all(&sent)));
        (0..BULK_BYTES / block.len()).try_for_each(|_| far.read_exact(&mut block))?;
        Ok(BULK_BYTES as f64 / 1e9 / began.elapsed().as_secs_f64())
    }

    fn measure(&self) -> Result<Vec<f64>> {
        Ok([&self.ping(100, ROUND_TRIPS)?[..], &self.ping(8000, ROUND_TRIPS / 4)?, &[self.bulk()?]]
            .concat())
    }
}

fn median(mut values: Vec<f64>) -> f64 {
    values.sort_by(f64::total_cmp);
    values[values.len() / 2]
}

fn main() -> Result<()> {
    let folder = tempfile::tempdir()?;
    let (ours, (theirs, mut haproxy)) = (Proxy::usurp(None)?, Proxy::haproxy(folder.path())?);
    let turns: Result<Vec<_>> =
        (0..TURNS).map(|_| Ok([ours.measure()?, theirs.measure()?])).collect();
    haproxy.kill().and_then(|()| haproxy.wait())?;
    let turns = turns?;
    println!("{:<32}{:>9}{:>9}{:>7}", "", "usurp", "haproxy", "ratio");
    let rows = [
        "round trip, 100 B (us)",
        "CPU a message, 100 B (us)",
        "round trip, 8 kB (us)",
        "CPU a message, 8 kB (us)",
        "bulk (GB/s)",
    ];
    for (row, name) in rows.into_iter().enumerate() {
        let [ours, theirs] =
            [0, 1].map(|side| median(turns.iter().map(|turn| turn[side][row]).collect()));
        println!("{name:<32}{ours:>9.2}{theirs:>9.2}{:>7.2}", ours / theirs);
    }
    let direct = (0..TURNS).map(|_| Proxy::none()?.bulk()).collect::<Result<_>>()?;
    println!("bulk with no proxy: {:.2} GB/s", median(direct));
    for (latency, mean_ms) in [("500us", 0.5), ("5ms", 5.0), ("5ms-10ms", 7.5)] {
        let one_way = Proxy::usurp(Some(latency))?.ping(100, 1000)?[0] / 2000.0;
        println!(
            "--latency {latency}: {one_way:.3} ms one way at the median, {:+.3} ms off",
            one_way - mean_ms
        );
    }
    Ok(())
}
