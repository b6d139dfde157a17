//! The conversation with PostgreSQL.

use std::time::Duration;

use anyhow::Context;
use tokio::task::JoinSet;
use tokio::time::timeout;
use tokio_postgres::{Client, Config, NoTls, SimpleQueryMessage};

use super::tenancy::{Lease, Row};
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
             WHERE old.holder = excluded.holder OR old.expires <= clock_timestamp();
             SELECT name, token, holder = {holder} FROM leases"
        );
        Store { config, statement, session: None }
    }

    /// Returns the rows as the update left them. After an error, the next call
    /// connects anew.
    pub async fn take_or_renew(&mut self) -> anyhow::Result<Vec<Row>> {
        let attempt = timeout(PATIENCE, self.attempt());
        attempt.await.context("it does not answer")?
    }

    async fn attempt(&mut self) -> anyhow::Result<Vec<Row>> {
        let session = match self.session.take() {
            Some(session) => session,
            None => self.connect().await?,
        };
        let mut rows = Vec::new();
        for message in session.client.simple_query(&self.statement).await? {
            if let SimpleQueryMessage::Row(row) = message {
                let lease = match row.try_get(0)? {
                    Some("master") => Lease::Master,
                    Some("singleton") => Lease::Singleton,
                    _ => continue,
                };
                rows.push(Row {
                    lease,
                    token: row.try_get(1)?.context("a lease has no token")?.parse()?,
                    is_ours: row.try_get(2)? == Some("t"),
                });
            }
        }
        self.session = Some(session);
        Ok(rows)
    }

    async fn connect(&self) -> anyhow::Result<Session> {
        let (client, connection) = self.config.connect(NoTls).await?;
        let session = Session { client, _connection: JoinSet::from_iter([connection]) };
        session.client.batch_execute(CREATE_TABLE).await?;
        Ok(session)
    }
}
