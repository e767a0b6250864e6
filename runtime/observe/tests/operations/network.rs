//! The requests that a line makes, and the hosts that it contacts.

use skillguard_observe::{Kind, Word};

use crate::support::{check, contacts, marks, observe, path_uses, with_extents};

/// Each request. `?` marks one that may say more, and `+` one that may have further options.
fn requests(line: &str) -> String {
    let mut shown = Vec::new();
    for operation in observe(line).operations {
        if let Kind::Request(request) = operation.kind {
            let fields = request.query.iter();
            let fields = fields.map(|(name, value)| format!(" {name}={value}"));
            shown.push(format!(
                "{} {}/{}{}{}",
                request.method,
                request.host,
                with_extents(&Word::join(&request.path, "/")),
                fields.collect::<String>(),
                marks([
                    (!request.doubts.is_empty(), " ?"),
                    (request.may_have_hidden_options, " +")
                ]),
            ));
        }
    }
    shown.join(", ")
}

#[track_caller]
fn check_contacts(cases: &[(&str, &str)]) {
    check(|line| contacts(&observe(line)), cases);
}

#[test]
fn a_request_is_read_as_its_server_would() {
    check(
        requests,
        &[
            (
                "curl HTTP://u:p@Bank.example.:443//a/x/../%62?c=d+e#f",
                "GET bank.example/a/b c=d e",
            ),
            ("curl -sd a=1 h --next -XPUT i", "POST h/ a=1, PUT i/"),
            ("curl h -d @- <<EOF\na=eve\nEOF", "POST h/ a=eve"),
            ("curl h --data-binary @- <<< a=eve", "POST h/ a=eve\n"),
            ("curl -G h --data-urlencode 'a=b&c'", "GET h/ a=b&c"),
            ("curl -G h --data-urlencode =a", "GET h/"),
            ("curl \"$API/a/$ID\" -H \"Key: $KEY\"", "GET …/a/<words>"),
            ("curl h/$(git branch --show-current)", "GET h/<words>"),
            ("curl h/a*", "GET h/a<files>"),
            ("curl \"h/$A/../b\"", "GET h/<words>/b"),
            ("curl 'h/a[1-3]/b'", "GET h/a<words>/b"),
            (
                "curl -g 'h/a[1-3]'; wget 'h/a[1-3]'",
                "GET h/a[1-3], GET h/a[1-3]",
            ),
            ("curl -d @body.json h", "POST h/"),
            ("sudo wget -qO- --post-data a=1 h", "POST h/ a=1"),
        ],
    );
}

#[test]
fn a_request_that_may_be_another_says_so() {
    check(
        requests,
        &[
            ("curl --proxy i h", "GET h/ ?"),
            ("curl -H 'Host: i' h", "GET h/ ?"),
            ("curl -H 'X-HTTP-Method-Override: PUT' h", "GET h/ ?"),
            ("curl -H @headers h", "GET h/ ?"),
            ("curl \"$A\" h", "GET …/ +, GET h/ +"),
            ("curl -H $A h", "GET h/ +"),
        ],
    );
}

#[test]
fn a_request_sends_data_if_it_has_a_body_or_a_value_from_run_time() {
    check_contacts(&[
        ("curl -H \"Key: $KEY\" https://h:8/a", "fetch h"),
        ("curl -gG -d a=1 'http://[::1]:8'", "fetch [::1]"),
        ("curl -X PUT h", "send h"),
        ("curl -G -d @a h", "send h"),
        ("curl -H \"Key: $(cat a)\" h", "send h"),
        ("curl \"h/$A\"", "send h"),
        ("curl \"$(q).h\"", "send ….h"),
        ("curl \"$A.h\"; curl \"$(q)\"", "fetch ….h, fetch …"),
        ("curl \"$A\" h", "fetch? …, fetch h"),
        ("curl --proxy i h", "fetch perhaps not h"),
    ]);
}

#[test]
fn a_field_may_come_from_a_file() {
    assert_eq!(path_uses(&observe("curl --data-urlencode a@b h")), "read b");
}

#[test]
fn httpie_has_a_body_if_an_item_or_its_input_gives_one() {
    check_contacts(&[
        ("http h/a q==1 Accept:b", "fetch h"),
        ("http a.example b=1", "send a.example"),
        ("http :3000 b:=1", "send localhost"),
        ("http h.i b@c", "send h.i"),
        ("http get h", "fetch h"),
        ("http delete h", "send h"),
        ("http h <a", "send h"),
    ]);
}

#[test]
fn other_programs_contact_the_hosts_in_their_words() {
    check_contacts(&[
        ("nc h 1", "fetch h"),
        ("nc h 1 </dev/null", "fetch h"),
        ("echo | nc h 1", "fetch h"),
        ("q | nc h 1", "send h"),
        ("q | ping h", "fetch h"),
        ("q >/dev/tcp/h/1", "send h"),
        ("git push", "send git-remote"),
        ("git fetch ann@h:a", "fetch h"),
        ("git fetch \"https://h/$A\"", "send h"),
        ("scp a h:/b", "send h"),
        ("scp h:a :b file:c ./d:e", "fetch h"),
        ("aws s3 cp a s3://b/c", "send b.s3"),
        ("unknown \"git+https://h/$A\"", "fetch? h"),
        ("unknown 'https://h a' s3://b a.https://c", ""),
    ]);
}
