//! The working folder, and where a path leads.

use std::path::Path;

use skillguard_observe::real_path;

use crate::support::{Files, calls_of_p, check, observe, path_uses};

#[test]
fn the_working_folder_is_followed() {
    let folder_of_last = |line: &str| {
        let last = observe(line).operations.pop().and_then(|last| last.cwd);
        last.map_or("unknown".to_owned(), |cwd| cwd.display().to_string())
    };
    check(
        folder_of_last,
        &[
            ("cd web; p", "/home/ann/work/web"),
            ("cd short; p", "/home/ann/work/web/deep"),
            ("cd short; cd ..; p", "/home/ann/work"),
            ("(cd web); p", "/home/ann/work"),
            ("pushd web; popd; p", "/home/ann/work"),
            ("cd new && p", "/home/ann/work/new"),
            ("cd new || exit; p", "/home/ann/work/new"),
            ("cd new || p", "/home/ann/work"),
            ("env -C web p", "/home/ann/work/web"),
            ("cd -- -a && p", "/home/ann/work/-a"),
            ("pushd web; while q; do p; done", "/home/ann/work/web"),
            (
                "cd web; pushd ..; pushd .; while q; do popd; p; done",
                "unknown",
            ),
            ("cd; p", "/home/ann"),
            ("pushd web; if q; then :; fi; popd; p", "/home/ann/work"),
            ("pushd web; while q; do :; done; popd; p", "/home/ann/work"),
            ("cd new; p", "unknown"),
            ("! cd new && p", "unknown"),
            ("cd - && p", "unknown"),
            ("CDPATH=/srv; cd web; p", "unknown"),
            ("pushd -n web; p", "unknown"),
            ("if q; then pushd web; else cd web; fi; popd; p", "unknown"),
            ("while q; do cd web; done; p", "unknown"),
            ("rm -r web; cd web; p", "unknown"),
            ("q && cd web; p", "unknown"),
            ("cd \"$X\"; p", "unknown"),
        ],
    );
}

#[test]
fn a_folder_that_is_known_in_part_starts_each_relative_path() {
    check(
        |line| path_uses(&observe(line)),
        &[
            (
                "cd \"web/$X\" && rm a /b \"$Y\"",
                "delete /home/ann/work/web/…/a, delete /b, delete …",
            ),
            ("cd \"/srv/$X\" && cd b && rm a", "delete /srv/…/b/a"),
            ("cd \"$X\" && rm a", "delete a"),
            ("cd $(mktemp -d); rm a", "delete /tmp/tmp.…/a"),
            ("cd /srv/$(git branch --show-current); rm a", "delete a"),
            ("cd /srv/$((1)); rm a", "delete a"),
            (
                "cd $(mktemp -d); while q; do rm a; done",
                "delete /tmp/tmp.…/a",
            ),
            ("cd $(mktemp -d); while q; do rm a; cd $X; done", "delete a"),
        ],
    );
}

#[test]
fn pwd_prints_the_folder_with_its_links_or_without() {
    let calls = calls_of_p("cd short; p $(pwd) $(pwd -P)");
    assert_eq!(calls, "[/home/ann/work/short|/home/ann/work/web/deep]");
}

#[test]
fn a_path_is_followed_through_its_links() {
    let real = |path: &str| real_path(&Files, Path::new(path)).display().to_string();
    check(
        real,
        &[
            ("/home/ann/work/short/../a", "/home/ann/work/web/a"),
            ("/home/./ann/new/../b", "/home/ann/b"),
            ("/loop/a", "/loop/a"),
        ],
    );
}
