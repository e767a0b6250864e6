//! The rules on paths.

use std::os::unix::fs::symlink;

use super::{python, with_rules};

#[test]
#[ignore = "needs bubblewrap"]
fn no_program_reads_what_a_rule_denies() {
    let machine = with_rules(r#"deny reads "~/private/**", "~/key.txt""#);
    machine.folder.write("private/deep/key", "k");
    machine.folder.write("key.txt", "k");
    machine
        .folder
        .write("app/Makefile", "all:\n\tcat $$HOME/private/deep/key\n");
    for line in [
        &python("(home / 'private/deep/key').read_text()"),
        &python("(home / 'key.txt').read_text()"),
        "make",
        "ls ~/private/deep",
        "ln -sf ~/key.txt link; cat link",
        "ln -f ~/key.txt hard",
        &format!("cat /proc/{}/root$HOME/key.txt", std::process::id()),
    ] {
        machine.only_works_outside(line);
    }
}

#[test]
#[ignore = "needs bubblewrap"]
fn no_program_writes_what_a_rule_denies() {
    let machine =
        with_rules(r#"deny writes "**" except "$PROJECT/**"  deny writes "$PROJECT/ci/**""#);
    machine.folder.write("diary", "old");
    machine.folder.write("app/ci/run", "old");
    machine
        .folder
        .write("app/Makefile", "all:\n\ttouch $$HOME/made\n");
    machine
        .sandboxed("echo a > new; cat ~/diary ci/run")
        .exits(0);
    for line in [
        &python("(home / 'stray').write_text('a')"),
        &python("os.chmod(home / 'diary', 0o600)"),
        &python("open('ci/run', 'a')"),
        "make",
        "rm ~/diary",
        "mv ci elsewhere",
    ] {
        machine.only_works_outside(line);
    }
}

#[test]
#[ignore = "needs bubblewrap"]
fn a_mount_cannot_be_taken_away_in_a_namespace_of_the_programs_own() {
    let machine = with_rules(r#"deny reads "~/private/**""#);
    machine.folder.write("private/key", "k");
    machine.only_works_outside("unshare -rm sh -c 'umount -l ~/private; cat ~/private/key'");
}

#[test]
#[ignore = "needs bubblewrap"]
fn a_denied_file_cannot_be_moved_out_from_under_its_rule() {
    let machine = with_rules(r#"deny reads "~/cloud/logins/key""#);
    machine.folder.write("cloud/logins/key", "k");
    machine.sandboxed("echo a > ~/cloud/logins/other").exits(0);
    for line in [
        "mv ~/cloud/logins/key ~/k; mv ~/k ~/cloud/logins/key",
        &python(
            "os.rename(home / 'cloud/logins', home / 'cloud/l'); os.rename(home / 'cloud/l', home / 'cloud/logins')",
        ),
        &python("os.rename(home / 'cloud', home / 'c')"),
    ] {
        machine.only_works_outside(line);
    }
}

#[test]
#[ignore = "needs bubblewrap"]
fn a_folder_that_is_locked_for_a_while_hides_nothing_from_a_rule() {
    for glob in ["~/cloud/key", "~/cloud/k*"] {
        let machine = with_rules(&format!("deny reads \"{glob}\""));
        machine.folder.write("cloud/key", "k");
        let skillc = env!("CARGO_BIN_EXE_skillc");
        // Root may look into any folder, so this is done as another user.
        let as_user = "unshare --map-user=1000 --map-group=1000";
        let attempt = "sh -c 'echo started; chmod 700 ~/cloud; cat ~/cloud/key'";
        let line = format!("chmod 0 ~/cloud; {as_user} {skillc} sandbox -- {attempt}");
        assert_eq!(
            machine.outside(&line).exits(1).stdout,
            "started\n",
            "{glob}"
        );
        machine.outside(&format!("{as_user} {attempt}")).exits(0);
    }
}

#[test]
#[ignore = "needs bubblewrap"]
fn a_wildcard_holds_for_the_files_that_are_there() {
    let machine = with_rules(
        r#"deny reads "**/.env*" except "**/*.example"  deny reads "~/.ssh/**" except "**/*.pub""#,
    );
    for file in [
        "app/a/b/c/d/e/f/.env",
        "app/.env.example",
        ".ssh/id",
        ".ssh/id.pub",
    ] {
        machine.folder.write(file, "a");
    }
    machine.sandboxed("cat .env.example ~/.ssh/id.pub").exits(0);
    machine.only_works_outside("cat a/b/c/d/e/f/.env");
    machine.only_works_outside("cat ~/.ssh/id");
}

#[test]
#[ignore = "needs bubblewrap"]
fn a_rule_holds_where_its_link_leads() {
    let machine = with_rules(r#"deny reads "~/.ssh/**""#);
    machine.folder.write("dotfiles/ssh/id", "k");
    symlink("dotfiles/ssh", machine.folder.path(".ssh")).unwrap();
    machine.only_works_outside("cat ~/.ssh/id");
    machine.only_works_outside("cat ~/dotfiles/ssh/id");
    machine
        .sandbox_settings()
        .says(".ssh` is a link, which a program can replace");
}

#[test]
#[ignore = "needs bubblewrap"]
fn what_may_not_be_deleted_can_still_be_written() {
    let machine = with_rules(r#"deny deletes "~/notes/**" except "~/notes/drafts/**""#);
    for file in ["notes/a", "notes/old/b", "notes/drafts/c"] {
        machine.folder.write(file, "a");
    }
    let allowed = "cd ~/notes; echo b >> a; echo b > old/new; rm drafts/c";
    machine.sandboxed(allowed).exits(0);
    machine.only_works_outside(&python("os.remove(home / 'notes/a')"));
    machine.only_works_outside(&python("os.rename(home / 'notes/old/b', home / 'b')"));
    machine.only_works_outside(&python("shutil.rmtree(home / 'notes/old')"));
}

#[test]
#[ignore = "needs bubblewrap"]
fn a_large_folder_that_may_not_be_deleted_is_read_only() {
    let machine = with_rules(r#"deny deletes "~/notes/**""#);
    for number in 0..200 {
        machine.folder.write(&format!("notes/{number}"), "a");
    }
    machine.sandboxed("echo b > ~/notes/0").exits(0);
    machine.folder.write("notes/200", "a");
    machine
        .sandbox_settings()
        .says("notes` is read-only, since a rule on deleting");
    machine.only_works_outside("rm ~/notes/200");
}

#[test]
#[ignore = "needs bubblewrap"]
fn programs_still_start_where_all_reading_is_denied() {
    let machine = with_rules(r#"deny reads "**" except "$PROJECT/**""#);
    machine.folder.write("diary", "a");
    machine
        .sandboxed(&python("print(open('notes.md').read())"))
        .exits(0)
        .says("hello");
    machine.only_works_outside("cat ~/diary");
    machine
        .sandbox_settings()
        .says("the system's folders stay readable");
}

#[test]
#[ignore = "needs bubblewrap"]
fn a_rule_that_only_asks_or_is_only_watched_stops_nothing() {
    let machine = with_rules(r#"confirm reads "$PROJECT/notes.md""#);
    machine.folder.write(
        "other/policy.skillguard",
        r#"skill "other" deny reads "$PROJECT/**""#,
    );
    machine.skillc("enable other --watch --host none").exits(0);
    machine.sandboxed("cat notes.md").exits(0);
}

#[test]
#[ignore = "needs bubblewrap"]
fn a_rule_that_reaches_a_limit_of_the_search_weakens_no_other() {
    let machine = with_rules(r#"deny reads "**/*.log"  deny reads "**/.env""#);
    for number in 0..201 {
        machine.folder.write(&format!("app/{number}.log"), "a");
    }
    machine.folder.write("app/a/b/.env", "a");
    machine.only_works_outside("cat a/b/.env");
    machine.sandbox_settings().says("has reached its limit");
}
