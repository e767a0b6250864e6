//! Leases, memory, approvals and the log, in one SQLite file.

use std::fs::File;
use std::io::Read;
use std::path::{Path, PathBuf};
use std::time::Duration;

use rusqlite::config::DbConfig;
use rusqlite::types::FromSqlError;
use rusqlite::{Connection, OpenFlags, OptionalExtension, Params, Row, params};
use serde::Serialize;
use serde_json::{Value, json};
use skillguard_judge::{Lease, Share};

const FORMAT: i64 = 1;
const MAGIC: &[u8] = b"SQLite format 3\0";
/// Each process reads the whole write-ahead log when it starts.
const MAX_LOG_BYTES: u64 = 128 << 10;
const LOCK_WAIT: Duration = Duration::from_secs(5);
const KEPT_LOG_ENTRIES: i64 = 100_000;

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

/// The first release had no such table, and ignores it. So it is added on first use, within format 1.
const RESERVATIONS: &str = "
    CREATE TABLE IF NOT EXISTS reservations (holder TEXT NOT NULL, skill TEXT NOT NULL,
        shares TEXT NOT NULL, expires_at REAL NOT NULL, PRIMARY KEY (holder, skill)) STRICT";

pub struct Store {
    connection: Connection,
    path: PathBuf,
}

/// What the calls of one holder reserve of one skill's hard limits, while they wait for a yes.
pub(crate) struct Reservation {
    /// The id of a ticket, or the fingerprint of an approval.
    pub holder: String,
    pub skill: String,
    pub shares: Vec<Share>,
}

/// A question that waits for the operator, or has had a yes that is not yet used.
pub struct Approval {
    pub id: String,
    /// Of the sender, the actions and their arguments.
    pub(crate) fingerprint: String,
    /// The failures that were shown.
    pub(crate) failures: Vec<String>,
    pub summary: String,
    pub expires_at: f64,
    pub is_approved: bool,
}

#[derive(Serialize)]
pub struct LogEntry {
    pub at: f64,
    pub host: String,
    pub skill: String,
    pub action: String,
    /// Cut short if they are long.
    pub args: String,
    pub verdict: String,
    pub failed: Value,
    pub note: String,
}

fn unusable(path: &Path, why: impl std::fmt::Display) -> String {
    format!("cannot use the database `{}`: {why}", path.display())
}

impl Store {
    fn connect(path: &Path, flags: OpenFlags) -> Result<Store, String> {
        let connection =
            Connection::open_with_flags(path, flags | OpenFlags::SQLITE_OPEN_READ_WRITE)
                .map_err(|why| unusable(path, why))?;
        let store = Store {
            connection,
            path: path.to_owned(),
        };
        store.checked(store.connection.busy_timeout(LOCK_WAIT))?;
        // A commit then outlives its process without waiting for the disk, and a power cut damages nothing.
        store.checked(
            store
                .connection
                .set_db_config(DbConfig::SQLITE_DBCONFIG_NO_CKPT_ON_CLOSE, true),
        )?;
        store.batch("PRAGMA synchronous = NORMAL")?;
        Ok(store)
    }

    pub(super) fn create(path: &Path) -> Result<(), String> {
        let store = Store::connect(path, OpenFlags::SQLITE_OPEN_CREATE)?;
        // Each call appends a page to the write-ahead log, which small pages keep short.
        store.batch("PRAGMA page_size = 1024; PRAGMA journal_mode = WAL")?;
        store.atomically(|| {
            if store.format()? == 0 {
                store.batch(SCHEMA)
            } else {
                Ok(())
            }
        })?;
        store.flush()
    }

    pub(super) fn open(path: &Path) -> Result<Store, String> {
        // SQLite would read around a damaged start for as long as its write-ahead log has that page.
        let mut start = Vec::new();
        File::open(path)
            .and_then(|file| file.take(MAGIC.len() as u64).read_to_end(&mut start))
            .map_err(|why| unusable(path, why))?;
        if !start.is_empty() && start != MAGIC {
            return Err(unusable(path, "it is damaged"));
        }
        let store = Store::connect(path, OpenFlags::empty())?;
        match store.format()? {
            FORMAT => Ok(store),
            0 => Err(unusable(
                path,
                "it is empty; `skillc enable` starts a new one",
            )),
            other => Err(unusable(
                path,
                format!("it has format {other}, and this release reads format {FORMAT}"),
            )),
        }
    }

    fn checked<T>(&self, result: rusqlite::Result<T>) -> Result<T, String> {
        result.map_err(|why| unusable(&self.path, why))
    }

    fn format(&self) -> Result<i64, String> {
        self.checked(
            self.connection
                .query_row("PRAGMA user_version", [], |row| row.get(0)),
        )
    }

    fn batch(&self, sql: &str) -> Result<(), String> {
        self.checked(self.connection.execute_batch(sql))
    }

    fn execute(&self, sql: &str, values: impl Params) -> Result<usize, String> {
        self.checked(self.connection.execute(sql, values))
    }

    fn rows<T>(
        &self,
        sql: &str,
        values: impl Params,
        read: impl FnMut(&Row<'_>) -> rusqlite::Result<T>,
    ) -> Result<Vec<T>, String> {
        self.checked(
            self.connection
                .prepare(sql)
                .and_then(|mut statement| statement.query_map(values, read)?.collect()),
        )
    }

    /// No other process writes meanwhile, and all of the work is kept or none of it.
    pub(crate) fn atomically<T>(
        &self,
        work: impl FnOnce() -> Result<T, String>,
    ) -> Result<T, String> {
        self.batch("BEGIN IMMEDIATE")?;
        let done = work().and_then(|result| self.batch("COMMIT").map(|()| result));
        let result = done.inspect_err(|_| _ = self.batch("ROLLBACK"))?;
        if self
            .path
            .with_extension("db-wal")
            .metadata()
            .is_ok_and(|log| log.len() > MAX_LOG_BYTES)
        {
            // The work is committed, so this may be left to a process that finds the database idle.
            _ = self
                .connection
                .busy_timeout(Duration::ZERO)
                .map(|()| self.flush());
            _ = self.connection.busy_timeout(LOCK_WAIT);
        }
        Ok(result)
    }

    /// Puts what has been committed on the disk itself.
    pub fn flush(&self) -> Result<(), String> {
        self.rows("PRAGMA wal_checkpoint(TRUNCATE)", [], |_| Ok(()))
            .map(drop)
    }

    pub fn grant(&self, leases: &[Lease]) -> Result<(), String> {
        self.atomically(|| {
            leases.iter().try_for_each(|lease| {
                self.execute(
                    "DELETE FROM leases WHERE expires_at <= ?1",
                    [lease.issued_at],
                )?;
                let values = params![
                    lease.grantee,
                    lease.action,
                    lease.issued_at,
                    lease.expires_at
                ];
                self.execute(
                    "INSERT OR REPLACE INTO leases VALUES (?1, ?2, ?3, ?4)",
                    values,
                )
                .map(drop)
            })
        })
    }

    /// Returns how many there were.
    pub fn revoke(&self, action: &str, grantee: Option<&str>) -> Result<usize, String> {
        self.execute(
            "DELETE FROM leases WHERE action = ?1 AND (?2 IS NULL OR grantee = ?2)",
            params![action, grantee],
        )
    }

    /// Those that have not expired, the latest first.
    pub fn leases(&self, now: f64) -> Result<Vec<Lease>, String> {
        self.rows(
            "SELECT * FROM leases WHERE expires_at > ?1 ORDER BY issued_at DESC, action",
            [now],
            |row| {
                Ok(Lease {
                    grantee: row.get(0)?,
                    action: row.get(1)?,
                    issued_at: row.get(2)?,
                    expires_at: row.get(3)?,
                })
            },
        )
    }

    pub fn memory(&self, skill: &str) -> Result<Option<String>, String> {
        self.checked(
            self.connection
                .query_row("SELECT json FROM memory WHERE skill = ?1", [skill], |row| {
                    row.get(0)
                })
                .optional(),
        )
    }

    pub fn set_memory(&self, skill: &str, json: &str) -> Result<(), String> {
        self.execute(
            "INSERT OR REPLACE INTO memory VALUES (?1, ?2)",
            [skill, json],
        )
        .map(drop)
    }

    pub fn approvals(&self, now: f64) -> Result<Vec<Approval>, String> {
        self.rows(
            "SELECT * FROM approvals WHERE expires_at > ?1 ORDER BY expires_at",
            [now],
            |row| {
                let failures: String = row.get(2)?;
                Ok(Approval {
                    id: row.get(0)?,
                    fingerprint: row.get(1)?,
                    failures: serde_json::from_str(&failures).unwrap_or_default(),
                    summary: row.get(3)?,
                    expires_at: row.get(4)?,
                    is_approved: row.get(5)?,
                })
            },
        )
    }

    pub(crate) fn add_approval(&self, approval: &Approval, now: f64) -> Result<(), String> {
        self.execute("DELETE FROM approvals WHERE expires_at <= ?1", [now])?;
        let values = params![
            approval.id,
            approval.fingerprint,
            json!(approval.failures).to_string(),
            approval.summary,
            approval.expires_at
        ];
        self.execute(
            "INSERT INTO approvals VALUES (?1, ?2, ?3, ?4, ?5, 0)",
            values,
        )
        .map(drop)
    }

    /// Whether there was such a question.
    pub fn approve(&self, id: &str, now: f64) -> Result<bool, String> {
        Ok(self.execute(
            "UPDATE approvals SET approved = 1 WHERE id = ?1 AND expires_at > ?2",
            params![id, now],
        )? > 0)
    }

    /// Drops a question and what it has reserved. Returns whether there was one.
    pub fn forget_approval(&self, id: &str) -> Result<bool, String> {
        let sql = "DELETE FROM approvals WHERE id = ?1 RETURNING fingerprint";
        let fingerprints: Vec<String> = self.rows(sql, [id], |row| row.get(0))?;
        for fingerprint in &fingerprints {
            self.release(fingerprint)?;
        }
        Ok(!fingerprints.is_empty())
    }

    /// The reservations that have not expired.
    pub(crate) fn reservations(&self, now: f64) -> Result<Vec<Reservation>, String> {
        self.batch(RESERVATIONS)?;
        let sql = "SELECT holder, skill, shares FROM reservations WHERE expires_at > ?1";
        self.rows(sql, [now], |row| {
            let shares: String = row.get(2)?;
            let damaged = |error| FromSqlError::Other(Box::new(error));
            Ok(Reservation {
                holder: row.get(0)?,
                skill: row.get(1)?,
                shares: serde_json::from_str(&shares).map_err(damaged)?,
            })
        })
    }

    pub(crate) fn reserve(
        &self,
        reservation: &Reservation,
        now: f64,
        expires_at: f64,
    ) -> Result<(), String> {
        self.batch(RESERVATIONS)?;
        self.execute("DELETE FROM reservations WHERE expires_at <= ?1", [now])?;
        let shares = json!(reservation.shares).to_string();
        self.execute(
            "INSERT OR REPLACE INTO reservations VALUES (?1, ?2, ?3, ?4)",
            params![reservation.holder, reservation.skill, shares, expires_at],
        )?;
        Ok(())
    }

    /// Frees all that `holder` has reserved.
    pub(crate) fn release(&self, holder: &str) -> Result<(), String> {
        self.batch(RESERVATIONS)?;
        self.execute("DELETE FROM reservations WHERE holder = ?1", [holder])?;
        Ok(())
    }

    /// Notes what to charge if the host reports that its user said yes.
    pub(crate) fn issue_ticket(&self, id: &str, calls: &str, now: f64) -> Result<(), String> {
        const KEPT_SECONDS: f64 = 7.0 * 86_400.0;
        self.execute("DELETE FROM tickets WHERE expires_at <= ?1", [now])?;
        self.execute(
            "INSERT OR REPLACE INTO tickets VALUES (?1, ?2, ?3)",
            params![id, calls, now + KEPT_SECONDS],
        )
        .map(drop)
    }

    pub(crate) fn has_ticket(&self, id: &str) -> Result<bool, String> {
        Ok(!self
            .rows("SELECT 1 FROM tickets WHERE id = ?1", [id], |_| Ok(()))?
            .is_empty())
    }

    /// Drops a ticket and what it has reserved, and gives its calls.
    pub(crate) fn take_ticket(&self, id: &str) -> Result<Option<String>, String> {
        self.release(id)?;
        Ok(self
            .rows(
                "DELETE FROM tickets WHERE id = ?1 RETURNING calls",
                [id],
                |row| row.get(0),
            )?
            .pop())
    }

    pub(crate) fn append(&self, entry: &LogEntry) -> Result<(), String> {
        let LogEntry {
            at,
            host,
            skill,
            action,
            args,
            verdict,
            failed,
            note,
        } = entry;
        let values = params![
            at,
            host,
            skill,
            action,
            args,
            verdict,
            failed.to_string(),
            note
        ];
        self.execute(
            "INSERT INTO log VALUES (NULL, ?1, ?2, ?3, ?4, ?5, ?6, ?7, ?8)",
            values,
        )?;
        self.execute(
            "DELETE FROM log WHERE number <= ?1",
            [self.connection.last_insert_rowid() - KEPT_LOG_ENTRIES],
        )
        .map(drop)
    }

    /// The last `count`, the oldest first, each with its time in UTC.
    pub fn log(&self, count: u32) -> Result<Vec<(String, LogEntry)>, String> {
        let last = "SELECT *, datetime(at, 'unixepoch') FROM (SELECT * FROM log ORDER BY number DESC LIMIT ?1) ORDER BY number";
        self.rows(last, [count], |row| {
            let (host, skill, action, args, verdict) = (
                row.get(2)?,
                row.get(3)?,
                row.get(4)?,
                row.get(5)?,
                row.get(6)?,
            );
            let failed = serde_json::from_str(&row.get::<_, String>(7)?).unwrap_or_default();
            Ok((
                row.get(9)?,
                LogEntry {
                    at: row.get(1)?,
                    host,
                    skill,
                    action,
                    args,
                    verdict,
                    failed,
                    note: row.get(8)?,
                },
            ))
        })
    }
}
