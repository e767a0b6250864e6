//! What programs do to the paths that they are given.

use crate::support::{check, observe, path_uses};

#[track_caller]
fn check_uses(cases: &[(&str, &str)]) {
    check(|line| path_uses(&observe(line)), cases);
}

#[test]
fn programs_read_write_and_delete_paths() {
    check_uses(&[
        ("cat a <b >c 2>/dev/null", "read b, write c, read a"),
        ("sed -n 1p a", "read a"),
        ("rm -rf a", "delete a/**"),
        (
            "git diff a; git checkout -- b",
            "read? a (guess), write b/**",
        ),
        ("tar czf a b", "copy b/**, write a/**"),
        ("dd if=a of=b", "read a, write b"),
        ("find a -delete", "delete a/**"),
        ("find a -name '*.o' -delete", "delete a/….o, delete a/…/….o"),
    ]);
}

#[test]
fn a_redirection_to_a_descriptor_names_no_file() {
    check_uses(&[
        ("q >&2 3>&- 4>&1-", ""),
        ("q >&a >3", "write a, write 3"),
        ("a=; q >$a", "write …"),
        ("cat <(q) /dev/null", ""),
    ]);
}

#[test]
fn sources_land_in_a_folder_or_take_the_destinations_place() {
    check_uses(&[
        ("cp a web", "copy a, write? web (guess), write web/a"),
        ("cp a b", "copy a, write b, write? b/a (guess)"),
        ("cp a b/", "copy a, write? b/ (guess), write b//a"),
        (
            "cp a b c",
            "copy a, copy b, write? c (guess), write c/a, write c/b",
        ),
        ("cp a:b web", "copy a:b, write? web (guess), write web/a:b"),
        (
            "cp -r a/ web",
            "copy a//**, write? web (guess), write web/a/**",
        ),
        (
            "cp -r a/. web",
            "copy a/./**, write? web (guess), write web/…",
        ),
        (
            "cp -r .. web",
            "copy ../**, write? web (guess), write web/…",
        ),
        (
            "cp -t web a b",
            "copy a, copy b, write? web (guess), write web/a, write web/b",
        ),
        (
            "rsync a/ web",
            "copy a//**, write? web (guess), write web/…",
        ),
        ("rsync box:a web", "write? web (guess), write web/a/**"),
        (
            "rsync --delete a web",
            "copy a/**, delete? web/a/…/**, write? web (guess), write web/a/**",
        ),
        (
            "mv -t web a",
            "read a/**, write? web (guess), write web/a/**, delete a/**",
        ),
        ("mv web web/deep", "read web/**, write? web/deep (guess)"),
        (
            "mv short web/deep",
            "read short/**, write? web/deep (guess), write web/deep/short/**, delete short/**",
        ),
        ("mv a", "read a/**, delete a/**"),
        (
            "ln -s /a",
            "read /a/**, write? /a (guess), write? . (guess), write ./a, link ./a",
        ),
    ]);
}

#[test]
fn a_search_reads_the_working_folder_unless_it_is_given_something() {
    check_uses(&[
        ("grep -r a", "read ./**"),
        ("grep a", ""),
        ("grep -r a b", "read b/**"),
        ("q | rg a", ""),
        ("rg --files", ""),
        (
            "grep -r --include='*.rs' --exclude-dir=c a b",
            "read b/** but c, read b/…/….rs",
        ),
        (
            "tar cf a -C web b /c",
            "copy web/b/**, copy /c/**, write a/**",
        ),
    ]);
}

#[test]
fn each_value_of_an_unknown_path_is_a_use_of_its_own() {
    check_uses(&[
        ("rm \"${X:-a}\"", "delete …, delete? a (choice)"),
        (
            "a=b; q && a=c; rm $a",
            "delete … (summary), delete? c (choice), delete? b (choice)",
        ),
        (
            "rm \"${TMPDIR:-/tmp}/a\"",
            "delete …/a (summary), delete? /tmp/a (choice)",
        ),
        ("rm \"$TMPDIR\"", "delete …"),
        (
            "cat @(a|.env)",
            "read …, read? a (choice), read? .env (choice)",
        ),
        ("rm web/!(a)", "delete web/…"),
        (
            "find a -name b | xargs rm",
            "delete … (summary), delete? a/b (choice), delete? a/…/b (choice)",
        ),
        (
            "find a ! -name b | xargs rm",
            "delete … (summary), delete? a/… (choice)",
        ),
        (
            "find a -size 1 | xargs rm",
            "delete … (summary), delete? a/… (choice)",
        ),
        (
            "find a | grep b | xargs rm",
            "delete … (summary), delete? a/… (choice), delete? a (choice)",
        ),
        ("find a | grep b c | xargs rm", "read c, delete …"),
        (
            "find a -size 1 | while read f; do rm \"$f\"; done",
            "delete … (summary), delete? a/… (choice)",
        ),
    ]);
}

#[test]
fn an_unknown_program_may_write_each_word_that_looks_like_a_path() {
    check_uses(&[
        ("unknown --out=a b", "write? a (guess), write? b (guess)"),
        ("unknown -o/tmp/a -v", "write? /tmp/a (guess)"),
        ("unknown -o a.txt", "write? a.txt"),
        ("unknown -o json", "write? json (guess)"),
        ("unknown --kubeconfig a/b", ""),
        ("unknown 'echo b/c'", ""),
    ]);
}

#[test]
fn a_program_that_edits_in_place_writes_what_it_reads() {
    check_uses(&[
        ("sed -e s/x/y/ a --in-pl", "read a, write a"),
        ("perl -pi -e a b", "write b, write? b (guess)"),
        ("sed -i '' s/a/b/ c", "read c, write c"),
    ]);
}

#[test]
fn a_download_is_saved_under_the_name_in_its_url() {
    check_uses(&[
        ("wget https://h/a?b", "write a"),
        ("wget -P web https://h/a", "write web/a"),
        ("wget -O b https://h/a", "write b"),
        ("git clone https://h/a.git web", "write web/…"),
        ("curl https://h/a", ""),
        ("git clone https://h/a.git", "write a/…"),
        ("unzip a -d web", "read a, write web/…"),
    ]);
}
