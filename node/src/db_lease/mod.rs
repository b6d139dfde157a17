//! Database leasing: the master's lease and the singleton's are two rows in PostgreSQL.

mod store;
mod tenancy;

use std::net::SocketAddr;
use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};

use anyhow::Context;
use rand::{Rng, SeedableRng};
use rand_chacha::ChaCha8Rng;
use tokio::io::{AsyncBufReadExt, AsyncWriteExt, BufReader};
use tokio::net::{TcpListener, TcpStream};
use tokio::time::{MissedTickBehavior, interval, sleep};

use crate::flags::parse_interval;
use crate::lease::Roles;
use crate::machine::Time;
use crate::runtime::print;
use store::Store;
use tenancy::Tenancy;

#[derive(Debug, clap::Args)]
pub struct Args {
    /// The database, such as `postgresql://usurp@127.0.0.1:5432/postgres`
    #[arg(long, value_name = "URL")]
    database: String,
    /// Where to answer polls: any line gets the status
    #[arg(long, value_name = "IP:PORT")]
    status: SocketAddr,
    /// How long a lease lasts
    #[arg(long, default_value = "400ms", value_parser = parse_interval)]
    lease: Duration,
}

impl Args {
    pub fn run(self) -> anyhow::Result<()> {
        let mut runtime = tokio::runtime::Builder::new_current_thread();
        runtime.enable_all().build()?.block_on(self.serve())
    }

    async fn serve(self) -> anyhow::Result<()> {
        let database = self.database.parse().context("--database is no PostgreSQL URL")?;
        let listener = TcpListener::bind(self.status)
            .await
            .with_context(|| format!("cannot listen on {}", self.status))?;
        let server = Arc::new(Server { start: Instant::now(), tenancy: Mutex::default() });
        let holder = ChaCha8Rng::from_os_rng().random();
        let store = Store::new(database, holder, self.lease);
        tokio::spawn(server.clone().keep_leases(store, self.lease));
        loop {
            match listener.accept().await {
                Ok((stream, _)) => drop(tokio::spawn(server.clone().answer_polls(stream))),
                // Most likely out of descriptors, which only time can mend.
                Err(_) => sleep(self.lease).await,
            }
        }
    }
}

struct Server {
    start: Instant,
    tenancy: Mutex<Tenancy>,
}

impl Server {
    fn now(&self) -> Time {
        Time(self.start.elapsed())
    }

    /// Makes a change, if any, then looks at the clock and prints what is new.
    fn update(&self, change: impl FnOnce(&mut Tenancy)) -> Roles {
        let mut tenancy = self.tenancy.lock().expect("nothing panics under the lock");
        change(&mut tenancy);
        let roles = tenancy.roles(self.now());
        print(&roles.news(&mut tenancy.reported).collect::<Vec<_>>());
        roles
    }

    async fn keep_leases(self: Arc<Self>, mut store: Store, lease: Duration) {
        let mut rounds = interval(lease / 5);
        rounds.set_missed_tick_behavior(MissedTickBehavior::Delay);
        let mut last_complaint = String::new();
        loop {
            rounds.tick().await;
            let until = self.now() + lease;
            let rows = store.take_or_renew().await.unwrap_or_else(|error| {
                let complaint = format!("no lease from the database: {error:#}");
                if complaint != last_complaint {
                    eprintln!("{complaint}");
                }
                last_complaint = complaint;
                Vec::new()
            });
            self.update(|tenancy| tenancy.learn(&rows, until));
        }
    }

    async fn answer_polls(self: Arc<Self>, stream: TcpStream) -> anyhow::Result<()> {
        stream.set_nodelay(true)?;
        let mut stream = BufReader::new(stream);
        while let received @ [_, ..] = stream.fill_buf().await? {
            let polls = received.iter().filter(|&&byte| byte == b'\n').count();
            let length = received.len();
            stream.consume(length);
            let answer = serde_json::to_string(&self.update(|_| {}))? + "\n";
            stream.write_all(answer.repeat(polls).as_bytes()).await?;
        }
        Ok(())
    }
}
