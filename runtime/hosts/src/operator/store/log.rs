//! The log of decisions.

use rusqlite::{Params, params};
use serde::{Deserialize, Serialize};
use serde_json::json;
use skillguard_judge::{MissingLease, Reason};

use super::{Store, json_column};
use crate::secrets::Secrets;

const KEPT_ENTRIES: i64 = 100_000;

/// The first release had no such table, and ignores it. So it is added on first use, within format 1.
const DETAILS: &str = "
    CREATE TABLE IF NOT EXISTS log_details (number INTEGER PRIMARY KEY, details TEXT NOT NULL) STRICT";

/// One decision, in the form that `skillc log --format json` prints.
#[derive(Default, Serialize)]
pub struct LogEntry {
    /// Its position in the log.
    #[serde(skip)]
    pub number: i64,
    /// Its date and time in UTC.
    #[serde(skip)]
    pub utc: String,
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
    #[serde(flatten)]
    pub details: Details,
}

/// What `skillc why` needs of a decision. An entry of the first release has none of it.
#[derive(Clone, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Details {
    /// The id of the tool call. Its entries share it.
    #[serde(skip_serializing_if = "String::is_empty")]
    pub id: String,
    /// The tool call as the agent wrote it, cut short if it is long.
    #[serde(skip_serializing_if = "String::is_empty")]
    pub command: String,
    /// The id under which it waits for `skillc approve`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub approval: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub missing_lease: Option<MissingLease>,
    /// For a call with no action: a pattern that would take it, after an `except`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub exception: Option<String>,
    /// Given if the agent has asked its user, until the operator answers too.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub question: Option<LoggedQuestion>,
}

/// What it takes to approve calls later, that an agent has asked its user about.
#[derive(Clone, Serialize, Deserialize)]
pub struct LoggedQuestion {
    pub(crate) fingerprint: String,
    pub(crate) failures: Vec<String>,
}

/// Which entries are wanted.
#[derive(Default)]
pub struct LogFilter<'a> {
    pub skill: Option<&'a str>,
    pub verdict: Option<&'a str>,
    /// Only those from this time on, in epoch seconds.
    pub since: f64,
    /// Only those after the entry with this number.
    pub after: i64,
    /// Only this many of the last ones.
    pub count: Option<u32>,
}

impl LogEntry {
    /// Masks the secrets in all that the call has given it.
    fn mask_secrets(&mut self) {
        let secrets = Secrets::found_in(&[&self.details.command, &self.args, &self.action]);
        // With a mask in it, a pattern would take other calls too.
        self.details
            .exception
            .take_if(|pattern| secrets.masked(pattern) != *pattern);
        let of_reasons = self.failed.iter_mut().map(|reason| &mut reason.text);
        let own = [&mut self.details.command, &mut self.args, &mut self.note];
        // For a denial that no policy made, the action is the command.
        let action = Some(&mut self.action).filter(|_| self.skill.is_empty());
        for text in own.into_iter().chain(action).chain(of_reasons) {
            *text = secrets.masked(text);
        }
    }
}

impl Store {
    /// Adds an entry without its secrets, and drops the oldest if there are too many.
    pub(crate) fn append(&self, mut entry: LogEntry) -> Result<(), String> {
        entry.mask_secrets();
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
        self.batch(DETAILS)?;
        self.execute(
            "INSERT OR REPLACE INTO log_details VALUES (?1, ?2)",
            params![newest, json!(entry.details).to_string()],
        )?;
        if newest > KEPT_ENTRIES {
            let oldest = [newest - KEPT_ENTRIES];
            self.execute("DELETE FROM log WHERE number <= ?1", oldest)?;
            self.execute("DELETE FROM log_details WHERE number <= ?1", oldest)?;
        }
        Ok(())
    }

    /// The entries that the filter takes, the oldest first.
    pub fn log(&self, filter: &LogFilter<'_>) -> Result<Vec<LogEntry>, String> {
        let condition = "(?1 IS NULL OR skill = ?1) AND (?2 IS NULL OR verdict = ?2)
            AND at >= ?3 AND number > ?4";
        let values = params![filter.skill, filter.verdict, filter.since, filter.after];
        self.entries(condition, values, filter.count)
    }

    /// The entries of the last tool call that has this id, or that waits under it.
    pub fn entries_with_id(&self, id: &str) -> Result<Vec<LogEntry>, String> {
        let mut entries = self.entries(
            "?1 IN (details ->> 'id', details ->> 'approval')",
            [id],
            None,
        )?;
        let last_call = entries.last().map(|last| last.details.id.clone());
        entries.retain(|entry| Some(&entry.details.id) == last_call.as_ref());
        Ok(entries)
    }

    /// The entries of the last tool call that was not allowed.
    pub fn last_refusal(&self) -> Result<Vec<LogEntry>, String> {
        let last = self.entries("verdict != 'allow'", [], Some(1))?;
        match last.first().map(|entry| entry.details.id.as_str()) {
            None | Some("") => Ok(last),
            Some(id) => self.entries_with_id(id),
        }
    }

    /// Takes the question off the entries with this id.
    pub(super) fn take_logged_question(&self, id: &str) -> Result<Option<LoggedQuestion>, String> {
        let mut entries = self.entries_with_id(id)?.into_iter();
        let question = entries.find_map(|entry| entry.details.question);
        let sql = "UPDATE log_details SET details = json_remove(details, '$.question')
            WHERE details ->> 'id' = ?1";
        self.execute(sql, [id])?;
        Ok(question)
    }

    /// The last `count` entries that meet an SQL condition, the oldest first.
    fn entries(
        &self,
        condition: &'static str,
        values: impl Params,
        count: Option<u32>,
    ) -> Result<Vec<LogEntry>, String> {
        self.batch(DETAILS)?;
        let count = count.map_or(KEPT_ENTRIES, i64::from);
        let sql = format!(
            "SELECT *, datetime(at, 'unixepoch') AS utc FROM log LEFT JOIN log_details USING (number)
            WHERE {condition} ORDER BY number DESC LIMIT {count}"
        );
        let mut entries = self.rows(&sql, values, |row| {
            Ok(LogEntry {
                number: row.get("number")?,
                utc: row.get("utc")?,
                at: row.get("at")?,
                host: row.get("host")?,
                skill: row.get("skill")?,
                action: row.get("action")?,
                args: row.get("args")?,
                verdict: row.get("verdict")?,
                failed: json_column(row, "failed").unwrap_or_default(),
                note: row.get("note")?,
                details: json_column(row, "details").unwrap_or_default(),
            })
        })?;
        // The first release stored secrets as they were.
        entries.iter_mut().for_each(LogEntry::mask_secrets);
        entries.reverse();
        Ok(entries)
    }
}
