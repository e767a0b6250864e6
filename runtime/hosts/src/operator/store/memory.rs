//! Each skill's memory, and what waiting calls have reserved of its limits.

use rusqlite::params;
use serde_json::json;
use skillguard_judge::Share;

use super::{Store, json_column};

/// The first release had no such table, and ignores it. So it is added on first use, within format
/// 1.
const RESERVATIONS: &str = "
    CREATE TABLE IF NOT EXISTS reservations (holder TEXT NOT NULL, skill TEXT NOT NULL,
        shares TEXT NOT NULL, expires_at REAL NOT NULL, PRIMARY KEY (holder, skill)) STRICT";

/// What the calls of one holder reserve of one skill's hard limits, while they wait for a yes.
pub(crate) struct Reservation {
    /// The id of a ticket, or the fingerprint of an approval.
    pub holder: String,
    pub skill: String,
    pub shares: Vec<Share>,
}

impl Store {
    /// The skill's phase and counters as JSON, once it has any.
    pub fn memory(&self, skill: &str) -> Result<Option<String>, String> {
        let sql = "SELECT json FROM memory WHERE skill = ?1";
        Ok(self.rows(sql, [skill], |row| row.get(0))?.pop())
    }

    pub(crate) fn set_memory(&self, skill: &str, json: &str) -> Result<(), String> {
        self.execute(
            "INSERT OR REPLACE INTO memory VALUES (?1, ?2)",
            [skill, json],
        )?;
        Ok(())
    }

    /// Starts the skill again from its initial phase, with nothing counted or reserved.
    pub fn reset_memory(&self, skill: &str) -> Result<(), String> {
        self.batch(RESERVATIONS)?;
        self.execute("DELETE FROM reservations WHERE skill = ?1", [skill])?;
        self.set_memory(skill, "null")
    }

    /// The reservations that have not expired.
    pub(crate) fn reservations(&self, now: f64) -> Result<Vec<Reservation>, String> {
        self.batch(RESERVATIONS)?;
        self.rows(
            "SELECT * FROM reservations WHERE expires_at > ?1",
            [now],
            |row| {
                Ok(Reservation {
                    holder: row.get("holder")?,
                    skill: row.get("skill")?,
                    shares: json_column(row, "shares")?,
                })
            },
        )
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
}
