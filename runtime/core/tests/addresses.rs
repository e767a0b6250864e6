//! `host` gives an IP address in its one canonical form, or nothing.

use std::net::Ipv6Addr;

use skillguard_core::Value;

fn is_host(host: &str) -> bool {
    let url = format!("http://{host}/");
    let found = Value::text(&url).host();
    assert!(!found.exists() || found.is_text(host), "{host}");
    found.exists()
}

#[test]
fn an_ipv4_address_is_four_decimal_numbers() {
    for host in ["127.0.0.1", "0.0.0.0", "255.255.255.255", "10.20.0.100"] {
        assert!(is_host(host), "{host}");
    }
    for host in [
        "127.1",
        "127.0.1",
        "2130706433",
        "0x7f000001",
        "0x7f.0.0.1",
        "127.0.0.0x1",
        "127.0.0.0x",
        "0177.0.0.1",
        "127.0.0.01",
        "127.0.0.256",
        "1.127.0.0.1",
        "a.example.1",
        "0",
    ] {
        assert!(!is_host(host), "{host}");
    }
    assert!(
        Value::text("http://127.0.0.1./")
            .host()
            .is_text("127.0.0.1")
    );
    assert!(!Value::text("http://0X7F.1./").host().exists());
}

#[test]
fn a_name_may_have_numbers_before_its_last_label() {
    for host in ["1.example", "127.0.0.1.example", "a1", "1a", "0xg", "1e3"] {
        assert!(is_host(host), "{host}");
    }
}

/// Every way to write the groups, with any one run of zeros left out.
fn spellings(groups: [u16; 8]) -> Vec<String> {
    let written = |groups: &[u16]| {
        let groups = groups.iter().map(|group| format!("{group:x}"));
        Vec::from_iter(groups).join(":")
    };
    let mut spellings = vec![written(&groups)];
    for start in 0..8 {
        for end in (start + 1..=8).take_while(|end| groups[end - 1] == 0) {
            let [before, after] = [&groups[..start], &groups[end..]].map(written);
            spellings.push(format!("{before}::{after}"));
        }
    }
    spellings
}

#[test]
fn an_ipv6_address_is_spelled_as_the_standard_library_spells_it() {
    for filled in [0xa1, 0xffff] {
        for zeros in 0..=u8::MAX {
            let groups = std::array::from_fn(|at| if zeros >> at & 1 == 1 { 0 } else { filled });
            let canonical = Ipv6Addr::from(groups).to_string();
            for spelling in spellings(groups) {
                let is_canonical = spelling == canonical;
                assert_eq!(
                    is_host(&format!("[{spelling}]")),
                    is_canonical,
                    "{spelling}"
                );
            }
        }
    }
}

#[test]
fn no_other_text_in_brackets_is_a_host() {
    for address in [
        "",
        ":",
        ":::",
        "::01",
        "::1:",
        ":1::",
        "1::2::3",
        "::10000",
        "::ffff:127.0.0.1",
        "1:2:3:4:5:6:7",
        "1:2:3:4:5:6:7:8:",
        "1:2:3:4:5:6:7:8:9",
        "1:2:3:4::5:6:7:8",
    ] {
        assert!(!is_host(&format!("[{address}]")), "{address}");
    }
}
