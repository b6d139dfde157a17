//! The conversation with PostgreSQL.

use std::time::Duration;

use anyhow::{Context, bail};
use tokio::task::JoinSet;
use tokio::time::timeout;
use tokio_postgres::{Client, Config, NoTls, SimpleQueryMessage};

use super::tenancy::Lease;
use crate::lease::with_margin;

/// After this long a new connection is likelier to get through than the old one.
const PATIENCE: Duration = Duration::from_secs(1);

const CREATE_TABLE: &str = "
    CREATE TABLE IF NOT EXISTS leases (
        name text PRIMARY KEY,
        holder bigint NOT NULL,
        token bigint NOT NULL,
        expires timestamptz NOT NULL
    )";

struct Session {
    client: Client,
    /// Dropping it closes the socket, even if a query is stuck.
    _connection: JoinSet<Result<(), tokio_postgres::Error>>,
}

pub struct Store {
    config: Config,
    statement: String,
    session: Option<Session>,
}

impl Store {
    /// `holder` tells this process from every other, its own earlier lives included.
    pub fn new(config: Config, holder: i64, lease: Duration) -> Self {
        // Sent as one plain message, so that no cut or pause can strand a row lock halfway.
        let wait = with_margin(lease).as_micros() + 1;
        let expires = format!("clock_timestamp() + interval '{wait} microseconds'");
        let statement = format!(
            "INSERT INTO leases AS old
             VALUES ('master', {holder}, 1, {expires}), ('singleton', {holder}, 1, {expires})
             ON CONFLICT (name) DO UPDATE
             SET holder = excluded.holder,
                 token = old.token + (old.holder <> excluded.holder)::int,
                 expires = {expires}
             WHERE old.holder = excluded.holder OR old.expires <= clock_timestamp()
             RETURNING name, token"
        );
        Store {
            config,
            statement,
            session: None,
        }
    }

    /// Returns the leases that are now ours, with their tokens. After an error, the next call
    /// connects anew.
    pub async fn take_or_renew(&mut self) -> anyhow::Result<Vec<(Lease, u64)>> {
        let attempt = timeout(PATIENCE, self.attempt());
        attempt.await.context("it does not answer")?
    }

    async fn attempt(&mut self) -> anyhow::Result<Vec<(Lease, u64)>> {
        let session = match self.session.take() {
            Some(session) => session,
            None => self.connect().await?,
        };
        let mut won = Vec::new();
        for message in session.client.simple_query(&self.statement).await? {
            if let SimpleQueryMessage::Row(row) = message {
                won.push(match (row.try_get(0)?, row.try_get(1)?) {
                    (Some("master"), Some(token)) => (Lease::Master, token.parse()?),
                    (Some("singleton"), Some(token)) => (Lease::Singleton, token.parse()?),
                    other => bail!("the leases table returned {other:?}"),
                });
            }
        }
        self.session = Some(session);
        Ok(won)
    }

    async fn connect(&self) -> anyhow::Result<Session> {
        let (client, connection) = self.config.connect(NoTls).await?;
        let session = Session {
            client,
            _connection: JoinSet::from_iter([connection]),
        };
        session.client.batch_execute(CREATE_TABLE).await?;
        Ok(session)
    }
}
