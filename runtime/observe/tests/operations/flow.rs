//! Which text of a call may have gone into an unknown word.

use skillguard_observe::{Hints, Kind, Origin};

use crate::support::{check_all, observe, runs_of_p};

/// Whether `secret` may have gone into the arguments of each call of `p`.
fn reaches_p(line: &str) -> bool {
    let observation = observe(line);
    let mut runs = runs_of_p(&observation).peekable();
    assert!(runs.peek().is_some(), "{line}");
    runs.all(|(_, run)| observation.hints(run.arguments.iter()).mention("secret"))
}

#[test]
fn an_unknown_part_keeps_its_origin() {
    let observation = observe("x=$(curl h); q && x=$1; echo \"$x$TOKEN\"");
    let Some(Kind::Run(run)) = observation.operations.last().map(|last| &last.kind) else {
        panic!("{observation:?}");
    };
    let origins: Vec<_> = run.arguments[0].unknown_origins().cloned().collect();
    let token = Origin::Variable("TOKEN".to_owned());
    assert_eq!(origins, [Origin::Argument, Origin::Output(0), token]);
    assert_eq!(observation.highest_argument, 1);
    assert!(observation.hints(run.arguments.iter()).mention("h"));
}

#[test]
fn text_is_followed_into_the_words_that_are_made_from_it() {
    let many_origins = String::from_iter((0..30).map(|number| format!("$A{number}")));
    let many_steps = "a=$(q $a); ".repeat(70);
    let lines = [
        "echo secret; p $_",
        "p $(q && echo secret)",
        "p $(echo secret | cat -)",
        "echo secret >a; p $(<a)",
        "echo secret >a; cd $X; p $(cat -n a)",
        "a=secret; b=a; p ${!b}",
        "while q; do p $a; a=$(q secret); done",
        "while q; do q; p $a; q; a=$(q secret); done",
        "a=$(q secret); while q; do p $a; b=$b.; done",
        "a=b; trap 'p $a' EXIT; a=secret; a=c",
        &format!("a={many_origins}$(q secret); p ${{a%b}}"),
        &format!("a=$(q secret); {many_steps} p $a"),
    ];
    check_all(reaches_p, true, &lines);
}

#[test]
fn other_text_of_the_call_is_no_hint() {
    let lines = [
        "q secret; p $A",
        "q secret; p $RANDOM",
        "q secret; a=$(q b); while q; do p $a; c=$c.; done",
        "echo secret >a; p $(cat b)",
        "q secret; a=b; trap 'p $a' EXIT",
    ];
    check_all(reaches_p, false, &lines);
}

#[test]
fn a_name_is_mentioned_only_as_a_whole() {
    let mentions = |text: &str| Hints::of_text(text).mention("git");
    check_all(mentions, true, &["git", "/bin/git push", "'git'"]);
    check_all(
        mentions,
        false,
        &["digit", "git_a", "gits", "git-lfs", "git/config"],
    );
}

#[test]
fn a_path_is_mentioned_by_itself_or_by_what_lies_below_it() {
    let mentions = |text: &str| Hints::of_text(text).mention_path("/srv/guard");
    check_all(mentions, true, &["'/srv/guard'", "file:/srv//guard/a"]);
    let others = [
        "/old/srv/guard",
        "/srv/guards",
        "/srv/guard-2",
        "/srv/guard.old",
    ];
    check_all(mentions, false, &others);
}
