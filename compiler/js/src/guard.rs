//! The guard of `skillguard_judge`, on the disk that `machine.ts` shows it.

use std::path::{Path, PathBuf};

use skillguard_judge::guard::Guard;
use skillguard_observe::windows::native;
use skillguard_observe::{Entry, FileSystem};
use wasm_bindgen::prelude::{JsError, wasm_bindgen};

use crate::{error, load};

#[wasm_bindgen]
extern "C" {
    /// As `machine.ts` declares it. No method throws.
    #[wasm_bindgen(typescript_type = "object")]
    pub type Disk;

    #[wasm_bindgen(method, getter, js_name = isWindows)]
    fn has_drives(this: &Disk) -> bool;
    #[wasm_bindgen(method, js_name = linkTarget)]
    fn target_of(this: &Disk, path: &str) -> Option<String>;
    #[wasm_bindgen(method, js_name = isFolder)]
    fn has_folder(this: &Disk, path: &str) -> bool;
    #[wasm_bindgen(method, js_name = exists)]
    fn has(this: &Disk, path: &str) -> Option<bool>;
    #[wasm_bindgen(method, js_name = entries)]
    fn entries_as_json(this: &Disk, folder: &str, limit: usize) -> Option<String>;
}

impl Disk {
    /// The path as this machine opens it.
    fn opened(&self, path: &Path) -> String {
        let path = path.to_string_lossy();
        if self.has_drives() {
            native(&path)
        } else {
            path.into_owned()
        }
    }
}

impl FileSystem for Disk {
    fn is_windows(&self) -> bool {
        self.has_drives()
    }

    fn link_target(&self, path: &Path) -> Option<PathBuf> {
        self.target_of(&self.opened(path)).map(PathBuf::from)
    }

    fn is_folder(&self, path: &Path) -> bool {
        self.has_folder(&self.opened(path))
    }

    fn exists(&self, path: &Path) -> Option<bool> {
        self.has(&self.opened(path))
    }

    fn entries(&self, folder: &Path, limit: usize) -> Option<Vec<Entry>> {
        let json = self.entries_as_json(&self.opened(folder), limit)?;
        let mut pairs: Vec<(String, bool)> = serde_json::from_str(&json).ok()?;
        pairs.sort();
        let entry = |(name, is_folder)| Entry { name, is_folder };
        Some(pairs.into_iter().map(entry).collect())
    }
}

/// Takes one step of a guard. `policies` is a JSON list of pairs: a bundle's text, and its skill's folder.
#[wasm_bindgen]
pub fn guard_step(
    policies: &str,
    settings: &str,
    step: &str,
    memory: Option<String>,
    disk: &Disk,
) -> Result<String, JsError> {
    let mut loaded = Vec::new();
    for (bundle, folder) in serde_json::from_str::<Vec<(String, PathBuf)>>(policies)? {
        loaded.push((load(&bundle)?, folder));
    }
    let guard = Guard::new(loaded, settings, disk).map_err(error)?;
    guard.step(step, memory.as_deref(), disk).map_err(error)
}
