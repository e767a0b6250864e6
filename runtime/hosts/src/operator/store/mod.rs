//! The operator's database: leases, memory, questions and the log, in one SQLite file.
//!
//! This file opens the database and runs its transactions. Each of the others has the queries of
//! one subject.

mod leases;
mod log;
mod memory;
mod questions;

use std::fs::File;
use std::io::Read;
use std::path::{Path, PathBuf};
use std::time::Duration;

use rusqlite::config::DbConfig;
use rusqlite::types::FromSqlError;
use rusqlite::{Connection, OpenFlags, Params, Row};
use serde::de::DeserializeOwned;

pub use self::log::{Details, LogEntry, LogFilter, LoggedQuestion};
pub(crate) use self::memory::Reservation;
pub use self::questions::Approval;

const FORMAT: i64 = 1;
/// How every SQLite file starts.
const MAGIC: &[u8] = b"SQLite format 3\0";
/// The size past which the write-ahead log is emptied. Each process reads all of it when it starts.
const MAX_WRITE_AHEAD_BYTES: u64 = 128 << 10;
const LOCK_WAIT: Duration = Duration::from_secs(5);

const SCHEMA: &str = "
    CREATE TABLE leases (grantee TEXT NOT NULL, action TEXT NOT NULL,
        issued_at REAL NOT NULL, expires_at REAL NOT NULL, PRIMARY KEY (grantee, action)) STRICT;
    CREATE TABLE memory (skill TEXT PRIMARY KEY, json TEXT NOT NULL) STRICT;
    CREATE TABLE approvals (id TEXT PRIMARY KEY, fingerprint TEXT NOT NULL, failures TEXT NOT NULL,
        summary TEXT NOT NULL, expires_at REAL NOT NULL, approved INTEGER NOT NULL) STRICT;
    CREATE TABLE tickets (id TEXT PRIMARY KEY, calls TEXT NOT NULL, expires_at REAL NOT NULL) STRICT;
    CREATE TABLE log (number INTEGER PRIMARY KEY, at REAL NOT NULL, host TEXT NOT NULL, skill TEXT NOT NULL,
        action TEXT NOT NULL, args TEXT NOT NULL, verdict TEXT NOT NULL, failed TEXT NOT NULL, note TEXT NOT NULL) STRICT;
    PRAGMA user_version = 1;";

/// An open database.
pub struct Store {
    connection: Connection,
    path: PathBuf,
}

fn unusable(path: &Path, why: impl std::fmt::Display) -> String {
    format!("cannot use the database `{}`: {why}", path.display())
}

/// Reads a column that holds JSON text.
fn json_column<T: DeserializeOwned>(row: &Row<'_>, name: &str) -> rusqlite::Result<T> {
    let json: String = row.get(name)?;
    serde_json::from_str(&json).map_err(|error| FromSqlError::Other(Box::new(error)).into())
}

impl Store {
    fn connect(path: &Path, flags: OpenFlags) -> Result<Store, String> {
        let connect = || -> rusqlite::Result<Connection> {
            let flags = flags | OpenFlags::SQLITE_OPEN_READ_WRITE;
            let connection = Connection::open_with_flags(path, flags)?;
            connection.busy_timeout(LOCK_WAIT)?;
            // With these two, a commit outlives its process without waiting for the disk, and a
            // power cut damages nothing.
            connection.set_db_config(DbConfig::SQLITE_DBCONFIG_NO_CKPT_ON_CLOSE, true)?;
            connection.execute_batch("PRAGMA synchronous = NORMAL")?;
            Ok(connection)
        };
        Ok(Store {
            connection: connect().map_err(|why| unusable(path, why))?,
            path: path.to_owned(),
        })
    }

    /// Makes the database, unless it is there.
    pub(super) fn create(path: &Path) -> Result<(), String> {
        let store = Store::connect(path, OpenFlags::SQLITE_OPEN_CREATE)?;
        // Each call appends a page to the write-ahead log, which small pages keep short.
        store.batch("PRAGMA page_size = 1024; PRAGMA journal_mode = WAL")?;
        store.atomically(|| {
            if store.format()? == 0 {
                store.batch(SCHEMA)?;
            }
            Ok(())
        })?;
        store.flush()
    }

    pub(super) fn open(path: &Path) -> Result<Store, String> {
        // SQLite would read around a damaged start for as long as its write-ahead log has that
        // page.
        let mut start = Vec::new();
        File::open(path)
            .and_then(|file| file.take(MAGIC.len() as u64).read_to_end(&mut start))
            .map_err(|why| unusable(path, why))?;
        if !start.is_empty() && start != MAGIC {
            return Err(unusable(path, "it is damaged"));
        }
        let store = Store::connect(path, OpenFlags::empty())?;
        let why = match store.format()? {
            FORMAT => return Ok(store),
            0 => "it is empty; `skillc enable` starts a new one".to_owned(),
            other => format!("it has format {other}, and this release reads format {FORMAT}"),
        };
        Err(unusable(path, why))
    }

    /// The version of the schema, or 0 if there is none yet.
    fn format(&self) -> Result<i64, String> {
        let format = self
            .connection
            .query_row("PRAGMA user_version", [], |row| row.get(0));
        format.map_err(|why| unusable(&self.path, why))
    }

    fn batch(&self, sql: &str) -> Result<(), String> {
        self.connection
            .execute_batch(sql)
            .map_err(|why| unusable(&self.path, why))
    }

    /// Runs a statement, and returns how many rows it changed.
    fn execute(&self, sql: &str, values: impl Params) -> Result<usize, String> {
        self.connection
            .execute(sql, values)
            .map_err(|why| unusable(&self.path, why))
    }

    /// Runs a query, and gives what `read` makes of each row.
    fn rows<T>(
        &self,
        sql: &str,
        values: impl Params,
        read: impl FnMut(&Row<'_>) -> rusqlite::Result<T>,
    ) -> Result<Vec<T>, String> {
        let statement = self.connection.prepare(sql);
        let rows = statement.and_then(|mut statement| statement.query_map(values, read)?.collect());
        rows.map_err(|why| unusable(&self.path, why))
    }

    /// Runs `work` in a transaction. No other process writes meanwhile, and all of it is kept or
    /// none.
    pub(crate) fn atomically<T>(
        &self,
        work: impl FnOnce() -> Result<T, String>,
    ) -> Result<T, String> {
        self.batch("BEGIN IMMEDIATE")?;
        let committed = work().and_then(|result| {
            self.batch("COMMIT")?;
            Ok(result)
        });
        if committed.is_ok() {
            self.flush_if_long();
        } else {
            // The first error is the one to report, and closing the connection rolls back too.
            self.batch("ROLLBACK").ok();
        }
        committed
    }

    /// Empties a long write-ahead log, if no other process is in the way. If one is, a later call
    /// will.
    fn flush_if_long(&self) {
        let write_ahead = self.path.with_extension("db-wal").metadata();
        let is_long = write_ahead.is_ok_and(|file| file.len() > MAX_WRITE_AHEAD_BYTES);
        if is_long && self.connection.busy_timeout(Duration::ZERO).is_ok() {
            self.flush().ok();
            self.connection.busy_timeout(LOCK_WAIT).ok();
        }
    }

    /// Puts what has been committed on the disk itself.
    pub fn flush(&self) -> Result<(), String> {
        self.rows("PRAGMA wal_checkpoint(TRUNCATE)", [], |_| Ok(()))?;
        Ok(())
    }
}
