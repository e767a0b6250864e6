//! The double nearest to a JSON number. `core`'s parser gives the same, with 15 KB of tables and code.

use alloc::vec::Vec;

/// How many significant digits are kept. No halfway point between two doubles has more.
const MAX_DIGITS: i64 = 768;

/// A natural number, least significant limb first, with no leading zero.
#[derive(Default)]
struct Natural(Vec<u32>);

impl Natural {
    /// Multiplies by `factor`, and adds `carry`.
    #[inline(never)]
    fn multiply_add(&mut self, factor: u32, mut carry: u32) {
        for limb in &mut self.0 {
            let wide = u64::from(*limb) * u64::from(factor) + u64::from(carry);
            *limb = wide as u32;
            carry = (wide >> 32) as u32;
        }
        if carry != 0 {
            self.0.push(carry);
        }
    }

    /// Multiplies by a power of 2 or 5, thirteen at a time, which still fits a limb. A negative
    /// power changes nothing.
    fn scale(&mut self, base: u32, mut power: i64) {
        while power > 0 {
            self.multiply_add(base.pow(power.min(13) as u32), 0);
            power -= 13;
        }
    }

    /// How many bits the number has.
    fn bits(&self) -> i64 {
        self.0.last().map_or(0, |top| {
            self.0.len() as i64 * 32 - i64::from(top.leading_zeros())
        })
    }

    fn is_less_than(&self, other: &Natural) -> bool {
        let by_length = self.0.len().cmp(&other.0.len());
        let by_limbs = || self.0.iter().rev().cmp(other.0.iter().rev());
        by_length.then_with(by_limbs).is_lt()
    }

    /// Subtracts `other` unless it is greater, and says whether it did.
    fn take(&mut self, other: &Natural) -> bool {
        if self.is_less_than(other) {
            return false;
        }
        let mut borrow = false;
        for (limb, taken) in self.0.iter_mut().zip(other.0.iter().chain([&0])) {
            (*limb, borrow) = limb.borrowing_sub(*taken, borrow);
        }
        while self.0.pop_if(|top| *top == 0).is_some() {}
        true
    }
}

/// The double nearest to a valid JSON number.
pub fn parse(text: &str) -> f64 {
    // The number is `digits` times ten to `exponent`, and a little more if `dropped`.
    let mut digits = Natural::default();
    let mut exponent = 0;
    let mut dropped = false;
    // How many digits are kept, from the first that is not zero.
    let mut count = 0;
    let mut in_fraction = false;
    let mut bytes = text.bytes();
    for byte in bytes.by_ref() {
        if byte.is_ascii_alphabetic() {
            break;
        }
        in_fraction |= byte == b'.';
        if byte.is_ascii_digit() && count < MAX_DIGITS {
            digits.multiply_add(10, u32::from(byte - b'0'));
            count += i64::from(!digits.0.is_empty());
            exponent -= i64::from(in_fraction);
        } else if byte.is_ascii_digit() {
            dropped |= byte != b'0';
            exponent += i64::from(!in_fraction);
        }
    }
    exponent += parse_exponent(bytes);
    let magnitude = match count + exponent {
        size if count == 0 || size < -324 => 0.0,
        310.. => f64::INFINITY,
        _ => nearest(digits, exponent, dropped),
    };
    if text.starts_with('-') {
        -magnitude
    } else {
        magnitude
    }
}

/// Reads what follows the `e`, or 0 if nothing does. Its size is capped far beyond any double's.
fn parse_exponent(bytes: core::str::Bytes<'_>) -> i64 {
    let is_negative = bytes.clone().next() == Some(b'-');
    let mut size = 0;
    for byte in bytes.filter(u8::is_ascii_digit) {
        size = (size * 10 + i64::from(byte - b'0')).min(1 << 40);
    }
    if is_negative { -size } else { size }
}

/// The double nearest to `digits` times ten to `exponent`, and a little more if `dropped`. It is
/// found by long division, one bit at a time.
fn nearest(mut digits: Natural, exponent: i64, dropped: bool) -> f64 {
    let mut divisor = Natural::default();
    divisor.multiply_add(0, 1);
    digits.scale(5, exponent);
    divisor.scale(5, -exponent);
    let shift = digits.bits() - divisor.bits();
    digits.scale(2, -shift);
    divisor.scale(2, shift);
    // The quotient is now below two. `place` is the power of two that its next bit stands for.
    let mut quotient = 0u64;
    let mut place = exponent + shift;
    while quotient < 1 << 53 && place >= -1075 {
        quotient = quotient << 1 | u64::from(digits.take(&divisor));
        digits.multiply_add(2, 0);
        place -= 1;
    }
    // Its last bit is the half that decides the rounding, which goes to even on a tie.
    let has_half = quotient & 1 == 1;
    let has_remainder = dropped || !digits.0.is_empty();
    let is_odd = quotient & 2 != 0;
    let rounds_up = has_half && (has_remainder || is_odd);
    // The quotient's leading bit, and any carry from rounding, add to the bits of the exponent.
    let exponent_bits = ((place + 1076).max(0) as u64) << 52;
    let bits = exponent_bits + (quotient >> 1) + u64::from(rounds_up);
    f64::from_bits(bits.min(f64::INFINITY.to_bits()))
}
