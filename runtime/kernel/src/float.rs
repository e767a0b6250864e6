//! The double nearest to a JSON number. `core`'s parser gives the same, with 15 KB of tables and code.

use alloc::vec::Vec;

/// No halfway point between two doubles has more significant digits.
const MAX_DIGITS: i64 = 768;

/// A natural number, least significant limb first, with no leading zero.
#[derive(Default)]
struct Natural(Vec<u32>);

impl Natural {
    #[inline(never)]
    fn multiply_add(&mut self, factor: u32, mut carry: u32) {
        for limb in &mut self.0 {
            let wide = u64::from(*limb) * u64::from(factor) + u64::from(carry);
            (*limb, carry) = (wide as u32, (wide >> 32) as u32);
        }
        if carry != 0 {
            self.0.push(carry);
        }
    }

    /// Multiplies by a power of 2 or 5, of which the thirteenth fits a limb.
    fn scale(&mut self, base: u32, mut power: i64) {
        while power > 0 {
            self.multiply_add(base.pow(power.min(13) as u32), 0);
            power -= 13;
        }
    }

    fn bits(&self) -> i64 {
        self.0.last().map_or(0, |top| {
            self.0.len() as i64 * 32 - i64::from(top.leading_zeros())
        })
    }

    /// Subtracts `other` unless it is greater, and says whether it did.
    fn take(&mut self, other: &Natural) -> bool {
        if self
            .0
            .len()
            .cmp(&other.0.len())
            .then_with(|| self.0.iter().rev().cmp(other.0.iter().rev()))
            .is_lt()
        {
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

pub fn parse(text: &str) -> f64 {
    let (mut digits, mut count, mut exponent) = (Natural::default(), 0, 0);
    let (mut bytes, mut in_fraction, mut dropped) = (text.bytes(), false, false);
    for byte in bytes
        .by_ref()
        .take_while(|byte| !byte.is_ascii_alphabetic())
    {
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
    let sign = if bytes.clone().next() == Some(b'-') {
        -1
    } else {
        1
    };
    exponent += sign
        * bytes.filter(u8::is_ascii_digit).fold(0, |sum, byte| {
            (sum * 10 + i64::from(byte - b'0')).min(1 << 40)
        });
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

/// Of `digits` times ten to `exponent`, and a little more if `dropped`, by long division.
fn nearest(mut digits: Natural, exponent: i64, dropped: bool) -> f64 {
    let mut divisor = Natural::default();
    divisor.multiply_add(0, 1);
    digits.scale(5, exponent);
    divisor.scale(5, -exponent);
    let shift = digits.bits() - divisor.bits();
    digits.scale(2, -shift);
    divisor.scale(2, shift);
    // The quotient is now below two. `place` is the power of two that its next bit stands for.
    let (mut quotient, mut place) = (0u64, exponent + shift);
    while quotient < 1 << 53 && place >= -1075 {
        quotient = quotient << 1 | u64::from(digits.take(&divisor));
        digits.multiply_add(2, 0);
        place -= 1;
    }
    // Its last bit is the half that decides the rounding, which goes to even on a tie.
    let rounds_up = quotient & 1 == 1 && (dropped || !digits.0.is_empty() || quotient & 2 != 0);
    let bits = (((place + 1076).max(0) as u64) << 52) + (quotient >> 1) + u64::from(rounds_up);
    f64::from_bits(bits.min(f64::INFINITY.to_bits()))
}
