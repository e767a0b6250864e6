//! The files that each conversation has fetched, for `runs downloaded`.

use rusqlite::params;
use skillguard_observe::Download;

use super::Store;
use crate::digest;

/// The first release had no such table, and ignores it. So it is added on first use, within format 1.
/// An unknown host is empty.
const DOWNLOADS: &str = "
    CREATE TABLE IF NOT EXISTS downloads (session TEXT NOT NULL, path TEXT NOT NULL, host TEXT NOT NULL,
        at REAL NOT NULL, PRIMARY KEY (session, path, host)) STRICT";
/// How long a download is remembered.
const KEPT_SECONDS: f64 = 30.0 * 86_400.0;

impl Store {
    pub(crate) fn downloads(&self, session: &str) -> Result<Vec<Download>, String> {
        self.batch(DOWNLOADS)?;
        let sql = "SELECT path, host FROM downloads WHERE session = ?1";
        self.rows(sql, [digest(session)], |row| {
            let path: String = row.get("path")?;
            let host: String = row.get("host")?;
            Ok(Download {
                path: path.into(),
                host: Some(host).filter(|host| !host.is_empty()),
            })
        })
    }

    pub(crate) fn add_downloads(
        &self,
        session: &str,
        downloads: &[Download],
        now: f64,
    ) -> Result<(), String> {
        self.atomically(|| {
            self.batch(DOWNLOADS)?;
            self.execute("DELETE FROM downloads WHERE at < ?1", [now - KEPT_SECONDS])?;
            for Download { path, host } in downloads {
                self.execute(
                    "INSERT OR REPLACE INTO downloads VALUES (?1, ?2, ?3, ?4)",
                    params![
                        digest(session),
                        path.to_string_lossy(),
                        host.as_deref().unwrap_or(""),
                        now
                    ],
                )?;
            }
            Ok(())
        })
    }
}
