//! The kernel's own reader of fractions, against the standard library's.

#[path = "../../runtime/kernel/src/float.rs"]
mod float;

#[test]
fn it_rounds_as_the_standard_library_does() {
    let written = "0.0 -0e5 0.1 1e23 8.5e-324 2.4703282292062327e-324 2.4703282292062328e-324 1e-400 1E+400 1e99999999999999999999 \
        2.2250738585072011e-308 1.7976931348623158e308 1.7976931348623159e308 9007199254740993.0 18446744073709551616";
    let mut texts: Vec<String> = written.split_whitespace().map(str::to_owned).collect();
    texts.extend(["0", "1"].map(|last| format!("9007199254740993.{}{last}", "0".repeat(900))));
    texts.extend([
        format!("0.{}1e2000", "0".repeat(2000)),
        format!("{}e-1000", "7".repeat(1200)),
    ]);
    let mut random = crate::support::seeded();
    for _ in 0..5000 {
        let double = f64::from_bits(random.u64(..f64::INFINITY.to_bits()) >> (random.u32(..4) * 6));
        let halfway = (random.u64(1 << 52..1 << 53) as u128 * 2 + 1) * 5u128.pow(20);
        texts.extend([
            format!("{double:e}"),
            format!("-{double:.30e}"),
            format!("{halfway}e-20"),
        ]);
        texts.push(format!(
            "{}.{}e{}",
            random.u64(..),
            random.u32(..),
            random.i32(-350..300)
        ));
    }
    for text in texts {
        assert_eq!(
            float::parse(&text).to_bits(),
            text.parse::<f64>().unwrap().to_bits(),
            "{text}"
        );
    }
}
