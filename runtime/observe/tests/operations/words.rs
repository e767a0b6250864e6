//! What is known of a command's words.

use skillguard_observe::Word;

use crate::support::{calls_of_p, check, observe, runs_of_p, with_extents};

/// The arguments of the last call of `p`.
fn words_of_p(line: &str) -> String {
    let observation = observe(line);
    let (_, run) = runs_of_p(&observation).last().unwrap();
    Vec::from_iter(run.arguments.iter().map(with_extents)).join("|")
}

#[test]
fn quotes_and_expansions_give_the_words_that_bash_gives() {
    check(
        calls_of_p,
        &[
            (
                r#"p 'a b' "c\"d" e\ f $'g\t\x41' '' "$""#,
                "[a b|c\"d|e f|g\tA||$]",
            ),
            ("p a\\\nb # c", "[ab]"),
            (
                "p ~ ~/a '~' a~ x=~/b",
                "[/home/ann|/home/ann/a|~|a~|x=/home/ann/b]",
            ),
            ("p a{b,c}d {1..3} {a} '{a,b}'", "[abd|acd|1|2|3|{a}|{a,b}]"),
            (
                "p *.txt a? [ab]c '*' https://h/?a",
                "[….txt|a…|…c|*|https://h/?a]",
            ),
            ("p \"$X\" a$(q)b $((1+2))", "[…|a…b|…]"),
            ("p 2>&1 a >log b", "[a|b]"),
            ("p \"$(cat <<'EOF'\na $b\n\nc\nEOF\n)\"", "[a $b\n\nc]"),
            (
                "p $(echo a b) \"`printf '%s-%s' c d`\" $(pwd)",
                "[a|b|c-d|/home/ann/work]",
            ),
        ],
    );
}

#[test]
fn a_variable_is_known_only_if_every_way_to_it_agrees() {
    check(
        calls_of_p,
        &[
            ("a='b c'; p $a \"$a\"", "[b|c|b c]"),
            ("c='p a'; $c", "[a]"),
            ("c=(p 'a b'); \"${c[@]}\" ${c[1]}", "[a b|a|b]"),
            ("a=1; a+=2; export b=$a; p $b ${b:-3} ${b:?}", "[12|12|12]"),
            ("a=1; q && a=2; p $a", "[…]"),
            ("a=1; if q; then a=1; fi; p $a", "[1]"),
            ("a=1; (a=2); q | q; p $a", "[1]"),
            ("a=1; a=2 p $a; p $a", "[1] [1]"),
            ("a=1; read a; p $a", "[…] wait"),
            ("a=1; ((a++)); p $a", "[…]"),
            ("a=1; source env.sh; p $a", "[…]"),
            ("a=1; while q; do p $a; a=2; done", "[…] loop"),
            ("a=1; f() { local a=2; }; f; p $a", "[…]"),
            ("f() { a=1; q && return; a=2; }; f; p $a", "[…]"),
            ("declare -u a=b; p $a", "[…]"),
            ("a=b,c; IFS=,; p $a", "[…]"),
            ("a=1; bash -c 'p $a'", "[…]"),
            ("set -- a 'b c'; shift; p \"$@\"", "[b c]"),
        ],
    );
}

#[test]
fn whatever_may_change_a_variable_makes_it_unknown() {
    let lines = [
        "readonly a=2",
        "unset a",
        "let a++",
        "declare a",
        "declare -n b=a; b=2",
        "q || declare -n b=a; b=2",
        "if q; then declare -n b=a; fi; a=1",
        "printf -v a b",
        "a=; : ${a:=2}",
        "a=; : ${a=2}",
        "trap 'a=2' DEBUG",
        "a=2 eval :",
        "f() { :; }; a=2 f",
        "{ a=2; } <missing",
        "{ a=2; } >missing/file",
        "a[0]=2",
        "a=([1]=b://c d)",
        "HOME=$HOME/b; source c; a=$HOME",
        "a=([1]=b c)",
        "a=($X); a+=b",
        "RANDOM=1; a=$RANDOM",
        "a=(b c); IFS=,; a=\"${a[*]}\"",
    ];
    let value_after = |line: &str| words_of_p(&format!("a=1; {line}; p \"$a\""));
    check(value_after, &lines.map(|line| (line, "<text>")));
}

#[test]
fn an_unknown_part_stands_for_as_much_as_it_can_be() {
    check(
        words_of_p,
        &[
            ("a=b; p \"${#a}\" \"${!a}\"", "<text>|<text>"),
            ("p {1..4000000000} {$,a}B", "<words>|<words>"),
            ("bash -c 'p ~'", "/home/ann"),
            ("p x{1..257}", "x<words>"),
            ("p {1..16}{1..17}", "<words>"),
            ("p \"a b\"{1..999}", "a<words>"),
            ("b=c; p x$b-{1,2}", "xc-<words>"),
            ("b=c; p x$b{1,2}", "<words>"),
            ("p ~+/a ~+:\"b\"", "/home/ann/work/a|<text>:b"),
            ("p \"${1:+\"$@\"}\"", "<words>"),
            ("p \"${1:+\"${a[@]}\"}\" \"${1:+$a}\"", "<words>|<text>"),
            ("set -- $X a; shift; p \"$@\"", "<words>"),
            ("set - a; p \"$@\"", "<words>"),
            ("a=($X); a=b; p \"${a[@]}\"", "b|<words>"),
            ("a+=b; p \"$a\"", "<text>b"),
            ("a=\"$@\"; p \"$a\"", "<text>"),
            ("for f in a$X; do p \"$f\"; done", "<text>"),
            ("eval \"p a$X '$Y'\"", "a<words>|<text>"),
            ("bash -c 'p \"$@\"' $X a", "<words>"),
            ("p $(git branch --show-current)", "<name>"),
            ("IFS=,; a='b c,d'; b=$a; p \"$b\"", "b c,d"),
            ("a=1; a=2 read b; p $a", "1"),
        ],
    );
}

#[test]
fn what_a_command_prints_is_known_only_if_all_shells_agree() {
    let printed = |line: &str| words_of_p(&format!("p \"$({line})\""));
    check(
        printed,
        &[
            ("echo -e a", "<text>"),
            ("echo \"$X\" a", "<text>"),
            ("echo a $X", "<text>"),
            ("echo 'a\\b'", "<text>"),
            ("echo \"a$X\"", "a<text>"),
            ("echo a; q", "<text>"),
            ("q && echo a", "<text>"),
            ("echo a >/dev/null", "<text>"),
            ("echo a 2>missing/file", "<text>"),
            ("echo a | cat -n", "<text>"),
            ("echo a | cat --help", "<text>"),
            ("echo a | sort", "<text>"),
            ("echo a | { cat; }", "<text>"),
            ("echo a | b=1", ""),
            ("<file", "<text>"),
            ("git rev-parse --show-toplevel", "/home/ann/work"),
            ("mktemp", "/tmp/tmp.<name>"),
            ("mktemp a.XXXX", "a.<name>"),
            ("mktemp -t a.XXXX", "/tmp/a.<name>"),
            ("mktemp -p web", "web/tmp.<name>"),
            ("TMPDIR=/scratch; mktemp", "/scratch/tmp.<name>"),
        ],
    );
}

#[test]
fn a_loop_is_walked_until_its_state_holds_for_every_round() {
    // A case is what comes before the loop, a slash, and the rest of its body.
    let in_loop = |case: &str| {
        let (before, body) = case.split_once(" / ").unwrap();
        words_of_p(&format!(
            "{before}; while q; do p \"${{a[@]}}\"; {body}; done"
        ))
    };
    check(
        in_loop,
        &[
            ("a=1 / b=2", "1"),
            ("a=1 b=1 c=1 / a=$b; b=$c; c=2", "<text>"),
            (
                "a=1 b=1 c=1 d=1 e=1 f=1 / a=$b; b=$c; c=$d; d=$e; e=$f; f=2",
                "<words>",
            ),
            (
                "a=(1 2) b=(1 2) c=(1 2) / a=(${b[@]}); b=(${c[@]}); c=(3 4)",
                "<words>",
            ),
            (
                "a=$X b=$X c=$X / a=(\"${b[@]}\"); b=(\"${c[@]}\"); c=(1 2)",
                "<words>",
            ),
            ("a=${X}x b=${X}x c=${X}x / a=$b; b=$c; c=y", "<text>"),
            ("a=x$X b=x$X c=x$X / a=$b; b=$c; c=y", "<text>"),
            ("a=1; set -- 1 1 / a=$1; shift", "<text>"),
            ("a=1 / declare -u a=1", "<words>"),
            ("a=1 / trap 'a=2' DEBUG", "<words>"),
            ("a=1; f() { :; } / f; f() { a=2; }", "<text>"),
        ],
    );
}

#[test]
fn a_word_is_the_same_however_it_was_put_together() {
    let unknown = Word::anything();
    let in_pieces = Word::join(
        [
            &Word::new("a"),
            &Word::new("b"),
            &unknown,
            &unknown,
            &Word::new("c"),
        ],
        "",
    );
    assert_eq!(
        in_pieces,
        Word::join([&Word::new("ab"), &unknown, &Word::new("c")], "")
    );
    assert_eq!(in_pieces.known_start(), "ab");
}
