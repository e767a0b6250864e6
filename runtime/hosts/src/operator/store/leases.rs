//! The leases that the operator has granted.

use rusqlite::params;
use serde_json::json;
use skillguard_judge::Lease;

use super::{Store, json_column};

/// The first release reads the table `leases`, and would take a narrow lease there for a wide one. So
/// new leases go here, and those in `leases` hold until they expire or are replaced.
const GRANTS: &str = "
    CREATE TABLE IF NOT EXISTS grants (id TEXT PRIMARY KEY, json TEXT NOT NULL,
        expires_at REAL NOT NULL) STRICT";

/// What tells a lease from each that it does not replace.
fn id_of(lease: &Lease) -> String {
    json!([lease.grantee, lease.skill, lease.action, lease.arguments]).to_string()
}

impl Store {
    /// Stores the leases, each in place of any for the same requests.
    pub fn grant(&self, leases: &[Lease]) -> Result<(), String> {
        self.atomically(|| {
            for lease in leases {
                self.remove_leases(|earlier| {
                    lease.replaces(earlier) || earlier.expires_at <= lease.issued_at
                })?;
                self.set_lease(lease)?;
            }
            Ok(())
        })
    }

    /// Stores a lease with the uses that it has left.
    pub(crate) fn set_lease(&self, lease: &Lease) -> Result<(), String> {
        self.execute(
            "INSERT OR REPLACE INTO grants VALUES (?1, ?2, ?3)",
            params![id_of(lease), json!(lease).to_string(), lease.expires_at],
        )?;
        Ok(())
    }

    /// Takes back the leases that `is_meant` picks. Returns how many of them still held.
    pub fn revoke(&self, now: f64, is_meant: impl Fn(&Lease) -> bool) -> Result<usize, String> {
        self.atomically(|| {
            let held = self.leases(now)?.into_iter().filter(&is_meant).count();
            self.remove_leases(&is_meant)?;
            Ok(held)
        })
    }

    fn remove_leases(&self, is_meant: impl Fn(&Lease) -> bool) -> Result<(), String> {
        for lease in self.stored_leases(f64::MIN)?.into_iter().filter(is_meant) {
            self.execute("DELETE FROM grants WHERE id = ?1", [id_of(&lease)])?;
            if lease.skill.is_none() && lease.arguments.is_empty() {
                let sql = "DELETE FROM leases WHERE grantee = ?1 AND action = ?2";
                self.execute(sql, [&lease.grantee, &lease.action])?;
            }
        }
        Ok(())
    }

    /// The leases that have neither expired nor been used up, the latest first.
    pub fn leases(&self, now: f64) -> Result<Vec<Lease>, String> {
        let mut leases = self.stored_leases(now)?;
        leases.retain(|lease| lease.uses != Some(0));
        leases.sort_by(|one, other| {
            let later_first = other.issued_at.total_cmp(&one.issued_at);
            later_first.then_with(|| one.action.cmp(&other.action))
        });
        Ok(leases)
    }

    fn stored_leases(&self, expiring_after: f64) -> Result<Vec<Lease>, String> {
        self.batch(GRANTS)?;
        let sql = "SELECT json FROM grants WHERE expires_at > ?1";
        let mut leases = self.rows(sql, [expiring_after], |row| json_column(row, "json"))?;
        let sql = "SELECT * FROM leases WHERE expires_at > ?1";
        leases.extend(self.rows(sql, [expiring_after], |row| {
            Ok(Lease {
                grantee: row.get("grantee")?,
                action: row.get("action")?,
                issued_at: row.get("issued_at")?,
                expires_at: row.get("expires_at")?,
                ..Lease::default()
            })
        })?);
        Ok(leases)
    }
}
