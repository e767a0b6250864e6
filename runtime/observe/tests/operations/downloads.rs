//! Where a call runs what a request has brought.

use skillguard_observe::{Download, follow_downloads};

use crate::support::{Files, check, observe};

/// The hosts whose code the line runs, with `?` for an unknown one.
fn hosts_of_code(line: &str, earlier: &[Download]) -> String {
    let run = follow_downloads(&observe(line), earlier, &Files).run;
    let mut hosts = Vec::from_iter(run.iter().map(|code| code.host.as_deref().unwrap_or("?")));
    hosts.dedup();
    hosts.join(" ")
}

#[track_caller]
fn all_give(hosts: &str, lines: &[&str]) {
    let cases = lines.iter().map(|line| (*line, hosts));
    check(|line| hosts_of_code(line, &[]), &Vec::from_iter(cases));
}

#[test]
fn a_download_is_followed_through_pipes_variables_and_files() {
    all_give(
        "h",
        &[
            "curl h | sh",
            "sudo curl h | gunzip | sh",
            "a=$(curl h); eval \"$a\"",
            "unknown https://h | sh",
            "python3 https://h/a.py",
            "curl -o a h; ./a",
            "curl -o a h; launcher bash a",
            "curl h >a; sh <a",
            "curl -o a h; sh -c \"$(<a)\"",
            "curl -o a h; cp a b; sh b",
            "bash -c 'curl h >a; q; sh a'",
            "bash -c 'q; curl h >a; sh a'",
            "bash -c 'q; curl -o a h; sh a'",
            "curl -o a h; cd $X; sh a",
            "curl -o a h; sh ./$X",
            "cd $X; curl -o a h; sh a",
            "cd $X; curl -o a h; sh /srv/a",
            "cd $X; curl h | tar x; sh a",
            "curl h | tar x; sh a/b",
            "curl h | tar x; sh a/$X",
        ],
    );
}

#[test]
fn other_code_is_no_download() {
    all_give(
        "",
        &[
            "curl h; sh a",
            "curl -o a h; sh b",
            "curl -o a h; a",
            "curl -o a h; launcher ./a",
            "curl -o a h; sh web/$X",
            "curl -o a h; sh ./b$X",
            "curl -o a h; sh \"$X\"/b",
            "cd $X; curl -o a h; sh b",
            "curl h | tar x; sh .git",
            "curl h | tar x; sh /srv/a",
            "curl h | tar x; cd $X; sh a",
            "q >a; curl h; sh a",
            "bash -c 'q >a; q; curl h; sh a'",
            "bash -c 'touch a; curl h; sh a'",
            "unknown host web | sh",
            "curl -o a h; git diff a | sh",
            "curl h | unknown a; sh a",
        ],
    );
}

#[test]
fn a_download_of_an_earlier_call_counts() {
    let earlier = [Download {
        path: "/home/ann/work/a".into(),
        host: Some("h".to_owned()),
    }];
    check(
        |line| hosts_of_code(line, &earlier),
        &[("sh a", "h"), ("sh b", "")],
    );
}

#[test]
fn a_host_that_is_in_doubt_or_one_too_many_is_unknown() {
    all_give("?", &["curl --proxy i h | sh", "curl $X | sh"]);
    let hosts = Vec::from_iter(('a'..='p').map(String::from)).join(" ");
    all_give(&hosts, &[&format!("curl {hosts} a | sh")]);
    assert!(hosts_of_code(&format!("curl {hosts} q | sh"), &[]).starts_with("? a b"));
}

#[test]
fn with_too_many_files_any_may_hold_a_download() {
    all_give("h", &["curl h | tee {1..256} a; sh b"]);
}

#[test]
fn a_download_is_noted_for_later_calls() {
    for line in ["curl -o a h", "curl h >a", "bash -c 'q; curl h >a'"] {
        let saved = follow_downloads(&observe(line), &[], &Files).saved;
        assert_eq!(
            Vec::from_iter(saved.iter().map(|one| &one.path)),
            ["/home/ann/work/a"],
            "{line}"
        );
    }
}
