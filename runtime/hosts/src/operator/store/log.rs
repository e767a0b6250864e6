//! The log of decisions.

use rusqlite::params;
use serde::Serialize;
use serde_json::json;
use skillguard_judge::Reason;

use super::{Store, json_column};

const KEPT_ENTRIES: i64 = 100_000;

/// One decision, in the form that `skillc log --format json` prints.
#[derive(Serialize)]
pub struct LogEntry {
    /// Epoch seconds.
    pub at: f64,
    pub host: String,
    /// Empty for a denial that no policy made.
    pub skill: String,
    pub action: String,
    /// JSON text, cut short if it is long.
    pub args: String,
    pub verdict: String,
    pub failed: Vec<Reason>,
    pub note: String,
}

impl Store {
    /// Adds an entry, and drops the oldest if there are too many.
    pub(crate) fn append(&self, entry: &LogEntry) -> Result<(), String> {
        let values = params![
            entry.at,
            entry.host,
            entry.skill,
            entry.action,
            entry.args,
            entry.verdict,
            json!(entry.failed).to_string(),
            entry.note
        ];
        self.execute(
            "INSERT INTO log VALUES (NULL, ?1, ?2, ?3, ?4, ?5, ?6, ?7, ?8)",
            values,
        )?;
        let newest = self.connection.last_insert_rowid();
        self.execute(
            "DELETE FROM log WHERE number <= ?1",
            [newest - KEPT_ENTRIES],
        )?;
        Ok(())
    }

    /// The last `count` entries, the oldest first, each after its date and time in UTC.
    pub fn log(&self, count: u32) -> Result<Vec<(String, LogEntry)>, String> {
        let sql = "
            SELECT *, datetime(at, 'unixepoch') AS utc
            FROM (SELECT * FROM log ORDER BY number DESC LIMIT ?1)
            ORDER BY number";
        self.rows(sql, [count], |row| {
            let entry = LogEntry {
                at: row.get("at")?,
                host: row.get("host")?,
                skill: row.get("skill")?,
                action: row.get("action")?,
                args: row.get("args")?,
                verdict: row.get("verdict")?,
                failed: json_column(row, "failed").unwrap_or_default(),
                note: row.get("note")?,
            };
            Ok((row.get("utc")?, entry))
        })
    }
}
