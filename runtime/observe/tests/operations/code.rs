//! What code in another language seems to do.

use skillguard_observe::command_input::with_code;
use skillguard_observe::{Observation, follow_downloads};

use crate::support::{Files, calls_in, check, check_all, contacts, observe, path_uses};

fn observe_code(code: &str) -> Observation {
    observe(&with_code("python3", code))
}

#[track_caller]
fn check_uses(cases: &[(&str, &str)]) {
    check(|code| path_uses(&observe_code(code)), cases);
}

#[test]
fn well_known_functions_use_their_paths() {
    check_uses(&[
        ("open('a')", "read? a"),
        ("open('a', 'r'); open('b', mode='w')", "read? a, write? b"),
        ("fs.readFileSync('a', 'w')", "read? a"),
        ("fs.writeFileSync('a', 'b')", "write? a"),
        ("shutil.copy('a', 'b')", "copy? a/**, write? b"),
        ("os.rename('a', 'b')", "read? a, write? b, delete? a/**"),
        ("shutil.rmtree('/')", "delete? //**"),
        ("open('https://h/a')", ""),
    ]);
}

#[test]
fn a_method_uses_the_path_that_it_is_called_on() {
    check_uses(&[
        ("print('b'); Path('a').unlink()", "delete? a/**"),
        (
            "x\nPath('a', f('b')).resolve().write_text('c')",
            "write? a/b",
        ),
        ("f('b', Path('a').read_text(encoding='c'))", "read? a"),
        ("x = 'b' + (Path('a') / 'c').read_text()", "read? a/c"),
        ("'b'[(Path('a') / 'c').read_text()]", "read? a/c"),
        ("x = 'b' and Path('a').read_text()", "read? a"),
        ("p = 'a'; p.unlink()", "delete? a/**"),
    ]);
}

#[test]
fn a_path_is_put_together_from_strings_and_variables() {
    check_uses(&[
        (
            "open('~/a'); open('~'); open('~a')",
            "read? /home/ann/a, read? /home/ann, read? ~a",
        ),
        (
            "open(os.path.join(Path.home(), 'a', b))",
            "read? /home/ann/a/…",
        ),
        (
            "open(os.environ['HOME'] + '/a' + 'b')",
            "read? /home/ann/ab",
        ),
        ("open(join(os.getcwd(), 'a'))", "read? ./a"),
        ("open(join(gettempdir(), 'a'))", "read? /tmp/tmp/a"),
        ("open(new URL('a'))", "read? a"),
        ("a = 'b'\nopen(f'{a}/{c}.txt')", "read? b/….txt"),
        ("for a in ['b']: open(a)", "read? b"),
        ("for (const a of ['b']) open(a)", "read? b"),
        ("a = 'b'; f(a='c'); a == 'd'; open(a)", "read? b"),
        ("f(g()); a = 'b'; open(a)", "read? b"),
        ("a = 'b'; a = c; open(a)", ""),
        ("open(join(a, b)); open('''a\nb''')", ""),
    ]);
}

#[test]
fn comments_and_strings_hide_only_what_is_in_them() {
    check_uses(&[
        ("# open('a')\n// open('b')\nopen('c')", "read? c"),
        ("it's\nopen('a')", "read? a"),
        ("a\"b\nopen('a')", "read? a"),
        ("'''\nopen('a')\n'''", ""),
        (r#"x('\\'); open('a'); x('\'open("b")')"#, "read? a"),
        ("b = 'a'; open(b)", "read? a"),
    ]);
}

#[test]
fn a_request_sends_data_if_its_name_or_its_arguments_say_so() {
    check(
        |code| contacts(&observe_code(code)),
        &[
            ("requests.get('https://h')", "fetch? h"),
            ("requests.post('https://h')", "send? h"),
            ("fetch('https://h', {body: a})", "send? h"),
            ("request('PUT', 'https://h')", "send? h"),
            ("urlopen(Request('https://h', data=a))", "send? h"),
            ("print('https://h')", ""),
        ],
    );
}

#[test]
fn the_items_of_a_list_are_the_words_of_a_command() {
    let observation = observe_code("subprocess.run(['p', 'a b', c], check=True)");
    assert_eq!(calls_in(&observation), "[a b|…]?");
}

#[test]
fn code_that_evaluates_what_it_fetches_runs_a_download() {
    let runs_download = |code: &str| {
        let downloads = follow_downloads(&observe_code(code), &[], &Files);
        !downloads.run.is_empty()
    };
    check_all(runs_download, true, &["exec(urlopen('https://h').read())"]);
    check_all(runs_download, false, &["exec(a)", "urlopen('https://h')"]);
}

#[test]
fn a_path_is_read_up_to_about_the_longest_that_a_system_opens() {
    let is_read = |name: &str| !path_uses(&observe_code(&format!("open('{name}')"))).is_empty();
    assert_eq!(
        [4064, 4065].map(|length| is_read(&"a".repeat(length))),
        [true, false]
    );
}
