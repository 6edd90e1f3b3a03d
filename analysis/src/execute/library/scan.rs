//! `scanf`, and the reading of numbers that it shares with `strtol` and `strtod`.

use std::collections::VecDeque;

use rustc_apfloat::Float;
use rustc_apfloat::ieee::Double;

use super::format::{Format, Values};
use super::shim::{Call, double, from_f64};
use super::string::is_space;
use crate::execute::stop::Result;
use crate::execute::value::Held;
use crate::ir::{FloatKind, Type};

/// The most characters of a number that are read.
const LONGEST_NUMBER: usize = 512;

/// The integer at the start of some text, and its length. Base 0 means that the prefix decides.
pub(super) fn integer_prefix(text: &[u8], base: u32) -> Option<(i128, usize)> {
    let mut start = usize::from(matches!(text.first(), Some(b'+' | b'-')));
    let base = match (&text[start..], base) {
        ([b'0', b'x' | b'X', digit, ..], 0 | 16) if digit.is_ascii_hexdigit() => {
            start += 2;
            16
        }
        ([b'0', ..], 0) => 8,
        (_, 0) => 10,
        (_, 2..=36) => base,
        _ => return None,
    };
    let digits: Vec<u32> =
        text[start..].iter().map_while(|&it| char::from(it).to_digit(base)).collect();
    if digits.is_empty() {
        return None;
    }
    // The limit is far past every C type, and keeps the sum from overflowing.
    let add =
        |value: i128, digit: &u32| (value * i128::from(base) + i128::from(*digit)).min(1 << 100);
    let magnitude = digits.iter().fold(0, add);
    let value = if text[0] == b'-' { -magnitude } else { magnitude };
    Some((value, start + digits.len()))
}

pub(super) fn real_prefix(text: &[u8]) -> Option<(f64, usize)> {
    let is_part = |byte: &&u8| byte.is_ascii_alphanumeric() || b"+-.".contains(byte);
    let longest = text.iter().take(LONGEST_NUMBER).take_while(is_part).count();
    (1..=longest).rev().find_map(|length| {
        let number = real(str::from_utf8(&text[..length]).ok()?)?;
        Some((number, length))
    })
}

/// A whole text as a decimal or hexadecimal number.
fn real(text: &str) -> Option<f64> {
    let unsigned = text.strip_prefix(['+', '-']).unwrap_or(text);
    if !unsigned.starts_with("0x") && !unsigned.starts_with("0X") {
        return text.parse().ok();
    }
    // C lets the exponent be left out.
    let exponent = if text.contains(['p', 'P']) { "" } else { "p0" };
    let number: Double = format!("{text}{exponent}").parse().ok()?;
    Some(f64::from_bits(number.to_bits() as u64))
}

impl Call<'_, '_> {
    /// The byte of standard input that is so far ahead. It waits for the host if it has to.
    pub fn input_at(&mut self, ahead: usize) -> Option<u8> {
        while self.library.input.len() <= ahead && !self.library.is_at_end {
            let more = self.world.host.read();
            self.library.is_at_end = more.is_empty();
            self.library.input.extend(more);
        }
        self.library.input.get(ahead).copied()
    }

    pub fn take_input(&mut self) -> Option<u8> {
        self.input_at(0)?;
        self.library.input.pop_front()
    }

    fn skip_spaces(&mut self) {
        while self.input_at(0).is_some_and(|byte| is_space(&byte)) {
            self.take_input();
        }
    }

    /// The bytes ahead that are in a set, without taking them.
    fn ahead(&mut self, most: usize, is_in: impl Fn(u8) -> bool) -> Vec<u8> {
        (0..most).map_while(|ahead| self.input_at(ahead).filter(|byte| is_in(*byte))).collect()
    }
}

/// Scans a string in place of standard input.
pub(super) fn scan_string(call: &mut Call<'_, '_>) -> Result<i64> {
    let text = VecDeque::from(call.string(0)?);
    let input = std::mem::replace(&mut call.library.input, text);
    let is_at_end = std::mem::replace(&mut call.library.is_at_end, true);
    let count = scan(call, 1);
    (call.library.input, call.library.is_at_end) = (input, is_at_end);
    count
}

/// How many values were stored, or -1 if the input ended before the first.
pub(super) fn scan(call: &mut Call<'_, '_>, index: usize) -> Result<i64> {
    let (text, mut values) = (call.string(index)?, Values::after(call, index)?);
    let (mut format, mut count) = (Format(&text), 0);
    while let Some(byte) = format.next() {
        let matches = if is_space(&byte) {
            call.skip_spaces();
            true
        } else if byte == b'%' && !format.take(b'%') {
            let is_stored = !format.take(b'*');
            let matches = convert(call, &mut format, is_stored.then_some(&mut values))?;
            count += i64::from(matches && is_stored);
            matches
        } else {
            // Like a conversion, `%%` skips the white space before it.
            if byte == b'%' {
                call.skip_spaces();
            }
            call.input_at(0) == Some(byte) && call.take_input().is_some()
        };
        if !matches {
            return Ok(if count == 0 && call.input_at(0).is_none() { -1 } else { count });
        }
    }
    Ok(count)
}

fn convert(
    call: &mut Call<'_, '_>,
    format: &mut Format<'_>,
    values: Option<&mut Values>,
) -> Result<bool> {
    let start = format.0;
    let (width, (length, bits)) = (format.number(), format.length(call));
    let conversion = format.next().unwrap_or(0);
    if !matches!(conversion, b'c' | b'[') {
        call.skip_spaces();
    }
    if matches!(conversion, b'c' | b's' | b'[') && length.is_empty() {
        let text = match conversion {
            b'c' => call.ahead(width.unwrap_or(1), |_| true),
            b's' => call.ahead(width.unwrap_or(usize::MAX), |byte| !is_space(&byte)),
            _ => call.ahead(width.unwrap_or(usize::MAX), scan_set(format)),
        };
        call.library.input.drain(..text.len());
        if text.is_empty() {
            return Ok(false);
        }
        if let Some(values) = values {
            let place = values.pointer(call)?;
            let end: &[u8] = if conversion == b'c' { b"" } else { b"\0" };
            call.world.memory.write_raw(place, &[&text, end].concat())?;
        }
        return Ok(true);
    }
    let word = call.ahead(width.unwrap_or(LONGEST_NUMBER), |byte| !is_space(&byte));
    let base = match conversion {
        b'd' | b'u' => Some(10),
        b'i' => Some(0),
        b'o' => Some(8),
        b'x' | b'X' => Some(16),
        b'a' | b'e' | b'f' | b'g' | b'A' | b'E' | b'F' | b'G' if length != "L" => None,
        _ => return format.unsupported(start),
    };
    let (value, ty, taken) = if let Some(base) = base {
        let Some((value, taken)) = integer_prefix(&word, base) else { return Ok(false) };
        (Held::integer(bits, value as i64), Type::integer(bits), taken)
    } else {
        let Some((value, taken)) = real_prefix(&word) else { return Ok(false) };
        let ty = if length == "l" { double() } else { Type::float(FloatKind::Float) };
        (from_f64(value, ty)?, ty, taken)
    };
    call.library.input.drain(..taken);
    if let Some(values) = values {
        let place = values.pointer(call)?;
        call.world.store(place, ty, 1, &value)?;
    }
    Ok(true)
}

/// Reads what follows `%[`, such as `^a-z]`.
fn scan_set(format: &mut Format<'_>) -> impl Fn(u8) -> bool + use<> {
    let is_negated = format.take(b'^');
    let mut ranges = Vec::new();
    while let Some(first) = format.next().filter(|byte| *byte != b']' || ranges.is_empty()) {
        let is_range = format.0.get(1).is_some_and(|last| *last != b']') && format.take(b'-');
        ranges.push(first..=if is_range { format.next().unwrap_or(first) } else { first });
    }
    move |byte| ranges.iter().any(|range| range.contains(&byte)) != is_negated
}
