//! The leases that the operator has granted.

use rusqlite::params;
use skillguard_judge::Lease;

use super::Store;

impl Store {
    /// Stores the leases, each in place of any for the same sender and action.
    pub fn grant(&self, leases: &[Lease]) -> Result<(), String> {
        self.atomically(|| {
            for lease in leases {
                self.execute(
                    "DELETE FROM leases WHERE expires_at <= ?1",
                    [lease.issued_at],
                )?;
                self.execute(
                    "INSERT OR REPLACE INTO leases VALUES (?1, ?2, ?3, ?4)",
                    params![
                        lease.grantee,
                        lease.action,
                        lease.issued_at,
                        lease.expires_at
                    ],
                )?;
            }
            Ok(())
        })
    }

    /// Takes back the leases for an action, from one sender or from all. Returns how many there
    /// were.
    pub fn revoke(&self, action: &str, grantee: Option<&str>) -> Result<usize, String> {
        self.execute(
            "DELETE FROM leases WHERE action = ?1 AND (?2 IS NULL OR grantee = ?2)",
            params![action, grantee],
        )
    }

    /// The leases that have not expired, the latest first.
    pub fn leases(&self, now: f64) -> Result<Vec<Lease>, String> {
        let sql = "SELECT * FROM leases WHERE expires_at > ?1 ORDER BY issued_at DESC, action";
        self.rows(sql, [now], |row| {
            Ok(Lease {
                grantee: row.get("grantee")?,
                action: row.get("action")?,
                issued_at: row.get("issued_at")?,
                expires_at: row.get("expires_at")?,
            })
        })
    }
}
