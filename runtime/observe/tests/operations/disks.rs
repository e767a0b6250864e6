//! The real disk, no disk, and a disk of Windows.

use std::path::{Path, PathBuf};

use skillguard_observe::windows::{native, slashed};
use skillguard_observe::{
    FileSystem, NoFiles, Observation, Surroundings, command_line, follow_downloads,
};

use crate::support::{around, check, path_uses};

fn observe_on(files: &dyn FileSystem, line: &str) -> Observation {
    command_line(line, &Surroundings { files, ..around() })
}

#[test]
#[cfg(unix)]
fn the_real_disk_tells_of_links_and_of_what_is_there() {
    let folder = tempfile::tempdir().unwrap();
    let link = folder.path().join("link");
    std::os::unix::fs::symlink("missing", &link).unwrap();
    let disk = skillguard_observe::Disk;
    let entries = disk.entries(folder.path(), 9).unwrap();
    assert_eq!(
        Vec::from_iter(entries.iter().map(|entry| &entry.name)),
        ["link"]
    );
    assert_eq!(
        [folder.path(), &link].map(|path| disk.is_folder(path)),
        [true, false]
    );
    assert_eq!(disk.link_target(&link), Some("missing".into()));
    assert_eq!(
        [folder.path(), &link].map(|path| disk.exists(path)),
        [Some(true), Some(false)]
    );
}

#[test]
fn with_no_disk_each_folder_is_there_and_any_file_may_be_new() {
    let observation = observe_on(&NoFiles, "cd a; curl h | tar x; sh b");
    let last = observation.operations.last().unwrap();
    assert_eq!(last.cwd, Some("/home/ann/work/a".into()));
    assert_eq!(follow_downloads(&observation, &[], &NoFiles).run.len(), 1);
}

struct WindowsDisk;

impl FileSystem for WindowsDisk {
    fn is_windows(&self) -> bool {
        true
    }

    fn link_target(&self, _: &Path) -> Option<PathBuf> {
        None
    }

    fn is_folder(&self, _: &Path) -> bool {
        true
    }
}

#[test]
fn a_path_of_windows_is_recorded_in_one_spelling() {
    check(
        |line| path_uses(&observe_on(&WindowsDisk, line)),
        &[
            (r"cat 'C:\a.\b.'$X", "read /c/a/b.…"),
            (r"patch <<< '+++ C:\a'", "write /c/a"),
        ],
    );
    let observation = observe_on(&WindowsDisk, r"'C:\a\b.exe'");
    assert!(
        matches!(&observation.operations[0].kind, skillguard_observe::Kind::Run(run) if run.program.is("/c/a/b.exe"))
    );
}

#[test]
fn only_a_letter_is_a_drive() {
    assert_eq!([slashed("1:/a"), native("/1/a")], ["1/a", r"\1\a"]);
}
