//! The calls that wait for a yes: approvals, which the operator answers, and tickets, which an
//! agent's user does.

use rusqlite::params;
use serde_json::json;

use super::{Store, json_column};
use crate::APPROVAL_SECONDS;

/// How long an agent has to report that a call ran. Its user may leave a question open for days.
const TICKET_SECONDS: f64 = 7.0 * 86_400.0;

/// The value of `approved` for a yes that lasts. For one that serves once it is 1.
const LASTING: i64 = 2;

/// A question that waits for the operator, or has had a yes that is not yet used.
pub struct Approval {
    pub id: String,
    /// A digest of the sender, the actions and their arguments.
    pub(crate) fingerprint: String,
    /// The failures that were shown.
    pub(crate) failures: Vec<String>,
    /// What the operator is shown.
    pub summary: String,
    pub expires_at: f64,
    pub is_approved: bool,
    /// The yes is not used up by a call, and holds until `expires_at`.
    pub(crate) is_lasting: bool,
}

impl Store {
    /// The approvals that have not expired, the oldest first.
    pub fn approvals(&self, now: f64) -> Result<Vec<Approval>, String> {
        let sql = "SELECT * FROM approvals WHERE expires_at > ?1 ORDER BY expires_at";
        self.rows(sql, [now], |row| {
            Ok(Approval {
                id: row.get("id")?,
                fingerprint: row.get("fingerprint")?,
                // One that cannot be read has shown nothing, and so covers no call.
                failures: json_column(row, "failures").unwrap_or_default(),
                summary: row.get("summary")?,
                expires_at: row.get("expires_at")?,
                is_approved: row.get("approved")?,
                is_lasting: row.get::<_, i64>("approved")? == LASTING,
            })
        })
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
        )?;
        Ok(())
    }

    /// Says yes to a question. Returns whether there was one.
    pub fn approve(&self, id: &str, now: f64) -> Result<bool, String> {
        let sql = "UPDATE approvals SET approved = 1 WHERE id = ?1 AND expires_at > ?2";
        Ok(self.execute(sql, params![id, now])? > 0)
    }

    /// Says yes to a question, for every such call until `until`. Returns whether there was one.
    pub fn approve_until(&self, id: &str, now: f64, until: f64) -> Result<bool, String> {
        let sql =
            "UPDATE approvals SET approved = ?3, expires_at = ?4 WHERE id = ?1 AND expires_at > ?2";
        Ok(self.execute(sql, params![id, now, LASTING, until])? > 0)
    }

    /// Lets the operator answer a question that an agent has put to its user, under its id in the log.
    /// It does nothing if the log has no such question, or if it has had its answer this way.
    pub fn reopen_question(&self, id: &str, now: f64) -> Result<(), String> {
        self.atomically(|| {
            let entries = self.entries_with_id(id)?;
            let Some(question) = self.take_logged_question(id)? else {
                return Ok(());
            };
            let commands = entries.first().map(|entry| entry.details.command.clone());
            let approval = Approval {
                id: id.to_owned(),
                fingerprint: question.fingerprint,
                failures: question.failures,
                summary: commands.unwrap_or_default(),
                expires_at: now + APPROVAL_SECONDS,
                is_approved: false,
                is_lasting: false,
            };
            self.add_approval(&approval, now)
        })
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

    /// Notes the `calls`, as JSON, that are to be charged if the agent reports that they ran.
    pub(crate) fn issue_ticket(&self, id: &str, calls: &str, now: f64) -> Result<(), String> {
        self.execute("DELETE FROM tickets WHERE expires_at <= ?1", [now])?;
        self.execute(
            "INSERT OR REPLACE INTO tickets VALUES (?1, ?2, ?3)",
            params![id, calls, now + TICKET_SECONDS],
        )?;
        Ok(())
    }

    pub(crate) fn has_ticket(&self, id: &str) -> Result<bool, String> {
        let found = self.rows("SELECT 1 FROM tickets WHERE id = ?1", [id], |_| Ok(()))?;
        Ok(!found.is_empty())
    }

    /// Drops a ticket and what it has reserved, and gives its calls.
    pub(crate) fn take_ticket(&self, id: &str) -> Result<Option<String>, String> {
        self.release(id)?;
        let sql = "DELETE FROM tickets WHERE id = ?1 RETURNING calls";
        Ok(self.rows(sql, [id], |row| row.get(0))?.pop())
    }
}
