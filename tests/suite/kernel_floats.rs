//! The kernel's own reader of fractions, against the standard library's.

#[path = "../../runtime/kernel/src/float.rs"]
mod float;

#[track_caller]
fn assert_rounds_as_std(text: &str) {
    let expected: f64 = text.parse().unwrap();
    assert_eq!(float::parse(text).to_bits(), expected.to_bits(), "{text}");
}

#[test]
fn numbers_at_the_edges_of_a_double_are_rounded_alike() {
    for text in [
        "0.0",
        "-0e5",
        "0.1",
        "1e23",
        "8.5e-324",
        "2.4703282292062327e-324",
        "2.4703282292062328e-324",
        "1e-400",
        "1E+400",
        "1e99999999999999999999",
        "2.2250738585072011e-308",
        "1.7976931348623158e308",
        "1.7976931348623159e308",
        "9007199254740993.0",
        "18446744073709551616",
    ] {
        assert_rounds_as_std(text);
    }
}

#[test]
fn numbers_with_more_digits_than_are_kept_are_rounded_alike() {
    let halfway = format!("9007199254740993.{}", "0".repeat(900));
    assert_rounds_as_std(&format!("{halfway}0"));
    assert_rounds_as_std(&format!("{halfway}1"));
    assert_rounds_as_std(&format!("0.{}1e2000", "0".repeat(2000)));
    assert_rounds_as_std(&format!("{}e-1000", "7".repeat(1200)));
}

#[test]
fn random_numbers_are_rounded_alike() {
    let mut random = crate::support::seeded();
    for _ in 0..5000 {
        // The shift makes tiny doubles common.
        let bits = random.u64(..f64::INFINITY.to_bits()) >> (random.u32(..4) * 6);
        let double = f64::from_bits(bits);
        assert_rounds_as_std(&format!("{double:e}"));
        assert_rounds_as_std(&format!("-{double:.30e}"));

        let halfway = (u128::from(random.u64(1 << 52..1 << 53)) * 2 + 1) * 5u128.pow(20);
        assert_rounds_as_std(&format!("{halfway}e-20"));

        let whole = random.u64(..);
        let fraction = random.u32(..);
        let exponent = random.i32(-350..300);
        assert_rounds_as_std(&format!("{whole}.{fraction}e{exponent}"));
    }
}
