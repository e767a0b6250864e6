//! The files that each conversation has fetched, for `runs downloaded`.
//!
//! A hook asks for them before each command, and most conversations have none. So each has a file of its
//! own, with a line of JSON for each download: finding no file is far quicker than opening the database.

use std::fs;
use std::io::Write;
use std::path::PathBuf;
use std::time::Duration;

use skillguard_observe::Download;

use super::Home;
use crate::{digest, files};

/// How long a conversation's downloads are kept after its last one.
const KEPT: Duration = Duration::from_secs(30 * 86_400);
const MAX_BYTES: usize = 16 << 20;

impl Home {
    fn downloads_folder(&self) -> PathBuf {
        self.path.join("downloads")
    }

    fn downloads_path(&self, session: &str) -> PathBuf {
        self.downloads_folder()
            .join(format!("{}.jsonl", digest(session)))
    }

    pub(crate) fn downloads(&self, session: &str) -> Result<Vec<Download>, String> {
        let file = self.downloads_path(session);
        let text = files::read_if_there(&file, MAX_BYTES)?.unwrap_or_default();
        let download = |line| {
            let (path, host) =
                serde_json::from_str::<(String, Option<String>)>(line).map_err(|_| {
                    format!(
                        "`{}` is damaged; the operator can remove it",
                        file.display()
                    )
                })?;
            Ok(Download {
                path: path.into(),
                host,
            })
        };
        text.lines().map(download).collect()
    }

    /// Adds to the conversation's downloads, and forgets the conversations that have long been still.
    pub(crate) fn add_downloads(
        &self,
        session: &str,
        downloads: &[Download],
    ) -> Result<(), String> {
        let known = self.downloads(session)?;
        let mut lines = String::new();
        for Download { path, host } in downloads.iter().filter(|one| !known.contains(one)) {
            lines += &format!("{}\n", serde_json::json!([path.to_string_lossy(), host]));
        }
        let file = self.downloads_path(session);
        // One write to a file that is opened for appending does not mix with that of another hook.
        fs::create_dir_all(self.downloads_folder())
            .and_then(|()| fs::OpenOptions::new().create(true).append(true).open(&file))
            .and_then(|mut opened| opened.write_all(lines.as_bytes()))
            .map_err(|error| format!("cannot write `{}`: {error}", file.display()))?;
        for other in files::entries(&self.downloads_folder()) {
            let changed = fs::metadata(&other).and_then(|found| found.modified());
            if other != file && changed.is_ok_and(|at| at.elapsed().is_ok_and(|age| age > KEPT)) {
                files::remove(&other)?;
            }
        }
        Ok(())
    }
}
