//! The conversions of `printf`, and what it shares with `scanf`.

use super::shim::{Call, double, to_f64};
use crate::execute::object::Pointer;
use crate::execute::stop::{Limit, Missing, Result, Use, Wanted};
use crate::execute::value::Held;
use crate::execute::world::{defined, plain};
use crate::ir::Type;

/// The most bytes that one call may format.
const LONGEST: usize = 1 << 26;

/// Where the values for a format come from.
pub(super) enum Values {
    /// The call's own arguments, from this one on.
    Arguments(usize),
    /// A `va_list`, by its next argument.
    List(Pointer),
}

impl Values {
    /// Those that follow the format. A function whose name starts with `v` takes a `va_list`.
    pub fn after(call: &mut Call<'_, '_>, format: usize) -> Result<Values> {
        if !call.name.starts_with('v') {
            return Ok(Values::Arguments(format + 1));
        }
        call.world.cursor_in_argument(call.pointer(format + 1)?).map(Values::List)
    }

    fn next(&mut self, call: &mut Call<'_, '_>, wanted: Wanted) -> Result<(Held, Type)> {
        let cursor = match self {
            Values::List(cursor) => cursor,
            Values::Arguments(index) => {
                *index += 1;
                return Ok((call.argument(*index - 1, wanted)?.clone(), call.types[*index - 1]));
            }
        };
        let ty = match wanted {
            Wanted::Integer => Type::I32,
            Wanted::Integer64 => Type::I64,
            Wanted::Double => double(),
            Wanted::LongDouble => return Err(Missing::Conversion(b"%L".into()).into()),
            Wanted::Pointer | Wanted::Stream => Type::PTR,
        };
        let value = call.world.take_extra(cursor, ty)?;
        defined(&value, Use::Contents)?;
        Ok((value, ty))
    }

    pub fn pointer(&mut self, call: &mut Call<'_, '_>) -> Result<Pointer> {
        plain(&self.next(call, Wanted::Pointer)?.0, Use::Address)
    }

    /// An integer of some width, in the high bits.
    fn integer(&mut self, call: &mut Call<'_, '_>, width: u32) -> Result<u64> {
        let (value, _) =
            self.next(call, if width == 64 { Wanted::Integer64 } else { Wanted::Integer })?;
        Ok(plain(&value, Use::Contents)?.address << (64 - width))
    }
}

/// What is left of a format.
pub(super) struct Format<'a>(pub &'a [u8]);

impl Format<'_> {
    pub fn next(&mut self) -> Option<u8> {
        self.0.split_off_first().copied()
    }

    pub fn take(&mut self, wanted: u8) -> bool {
        self.0.first() == Some(&wanted) && self.next().is_some()
    }

    pub fn number(&mut self) -> Option<usize> {
        let mut number = None;
        while let Some(digit @ b'0'..=b'9') = self.0.first().copied() {
            number = Some((number.unwrap_or(0) * 10 + usize::from(digit - b'0')).min(LONGEST + 1));
            self.next();
        }
        number
    }

    /// A length modifier as it is written, and the width of the integers that it stands for.
    pub fn length(&mut self, call: &Call<'_, '_>) -> (&'static str, u32) {
        let size = call.world.layout.pointer(0).bits.min(64);
        let lengths = [
            ("hh", 8),
            ("h", 16),
            ("ll", 64),
            ("l", call.long_width()),
            ("j", 64),
            ("z", size),
            ("t", size),
            ("L", 64),
        ];
        let found = lengths
            .into_iter()
            .find(|(text, _)| self.0.starts_with(text.as_bytes()))
            .unwrap_or(("", 32));
        self.0 = &self.0[found.0.len()..];
        found
    }

    /// The conversion that started at `start` and has been read up to here is not known.
    pub fn unsupported<T>(&self, start: &[u8]) -> Result<T> {
        Err(Missing::Conversion([b"%", &start[..start.len() - self.0.len()]].concat()).into())
    }
}

pub(super) fn format(call: &mut Call<'_, '_>, index: usize) -> Result<Vec<u8>> {
    let (text, mut values) = (call.string(index)?, Values::after(call, index)?);
    let (mut format, mut output) = (Format(&text), Vec::new());
    while let Some(byte) = format.next() {
        match byte {
            b'%' if !format.take(b'%') => output.extend(convert(call, &mut format, &mut values)?),
            _ => output.push(byte),
        }
        if output.len() > LONGEST {
            return Err(Limit::Memory(output.len() as u64).into());
        }
    }
    call.world.work(output.len() as u64);
    Ok(output)
}

fn convert(
    call: &mut Call<'_, '_>,
    format: &mut Format<'_>,
    values: &mut Values,
) -> Result<Vec<u8>> {
    let start = format.0;
    let (flags, rest) =
        start.split_at(start.iter().take_while(|it| b"-+ #0'".contains(it)).count());
    format.0 = rest;
    let has = |flag: u8| flags.contains(&flag);
    let mut count = |format: &mut Format<'_>| -> Result<i64> {
        if format.take(b'*') {
            Ok(values.integer(call, 32)? as i64 >> 32)
        } else {
            Ok(format.number().unwrap_or(0) as i64)
        }
    };
    let width = count(format)?;
    let precision = if format.take(b'.') { usize::try_from(count(format)?).ok() } else { None };
    let (is_left, width) = (has(b'-') || width < 0, width.unsigned_abs() as usize);
    if let Some(size) = [width, precision.unwrap_or(0)].into_iter().find(|size| *size > LONGEST) {
        return Err(Limit::Memory(size as u64).into());
    }
    let (length, bits) = format.length(call);
    let sign = |is_negative| {
        if is_negative {
            "-"
        } else if has(b'+') {
            "+"
        } else if has(b' ') {
            " "
        } else {
            ""
        }
    };
    let conversion = format.next().unwrap_or(0);
    let (prefix, mut body, may_have_zeros): (&str, Vec<u8>, bool) = match conversion {
        b'd' | b'i' | b'u' | b'o' | b'x' | b'X' => {
            let high = values.integer(call, bits)?;
            let (signed, unsigned) = (high as i64 >> (64 - bits), high >> (64 - bits));
            let (prefix, digits) = match conversion {
                b'd' | b'i' => (sign(signed < 0), signed.unsigned_abs().to_string()),
                b'u' => ("", unsigned.to_string()),
                b'o' => {
                    ("", format!("{}{unsigned:o}", if has(b'#') && high != 0 { "0" } else { "" }))
                }
                b'x' => (if has(b'#') && high != 0 { "0x" } else { "" }, format!("{unsigned:x}")),
                _ => (if has(b'#') && high != 0 { "0X" } else { "" }, format!("{unsigned:X}")),
            };
            // With a precision of 0, zero has no digit, except for the one that `%#o` promises.
            let keeps_zero = conversion == b'o' && has(b'#');
            let digits =
                if precision == Some(0) && high == 0 && !keeps_zero { "" } else { &digits };
            let zeros = "0".repeat(precision.unwrap_or(0).saturating_sub(digits.len()));
            (prefix, (zeros + digits).into(), precision.is_none())
        }
        b'c' if length.is_empty() => ("", vec![(values.integer(call, 8)? >> 56) as u8], false),
        b's' if length.is_empty() => {
            let pointer = values.pointer(call)?;
            ("", call.string_at(pointer, precision.map_or(u64::MAX, |it| it as u64))?, false)
        }
        b'p' => match values.pointer(call)?.address {
            0 => ("", b"(nil)".into(), false),
            address => ("0x", format!("{address:x}").into(), true),
        },
        b'f' | b'F' | b'e' | b'E' | b'g' | b'G' if precision < Some(60_000) => {
            let (value, ty) = values
                .next(call, if length == "L" { Wanted::LongDouble } else { Wanted::Double })?;
            let value = to_f64(&value, ty).unwrap_or(f64::NAN);
            let text = real(
                value.abs(),
                conversion.to_ascii_lowercase(),
                precision.unwrap_or(6),
                has(b'#'),
            );
            (sign(value.is_sign_negative()), text.into(), value.is_finite())
        }
        _ => return format.unsupported(start),
    };
    if matches!(conversion, b'F' | b'E' | b'G') {
        body.make_ascii_uppercase();
    }
    let padding = |byte| vec![byte; width.saturating_sub(prefix.len() + body.len())];
    Ok(match (is_left, has(b'0') && may_have_zeros) {
        (true, _) => [prefix.as_bytes(), &body, &padding(b' ')].concat(),
        (false, true) => [prefix.as_bytes(), &padding(b'0'), &body].concat(),
        (false, false) => [&padding(b' '), prefix.as_bytes(), &body].concat(),
    })
}

/// A number that is not negative, in the style `f`, `e` or `g`.
fn real(value: f64, style: u8, precision: usize, keeps_point: bool) -> String {
    if !value.is_finite() {
        return if value.is_nan() { "nan" } else { "inf" }.into();
    }
    let precision = if style == b'g' { precision.saturating_sub(1) } else { precision };
    let scientific = format!("{value:.precision$e}");
    let (digits, exponent) = scientific.split_once('e').unwrap_or_default();
    let exponent: i64 = exponent.parse().unwrap_or(0);
    let (mut digits, suffix) = match style {
        b'f' => (format!("{value:.precision$}"), String::new()),
        b'g' if (-4..=precision as i64).contains(&exponent) => {
            (format!("{value:.*}", (precision as i64 - exponent) as usize), String::new())
        }
        _ => (digits.to_owned(), format!("e{exponent:+03}")),
    };
    match (digits.contains('.'), keeps_point) {
        (false, true) => digits.push('.'),
        (true, false) if style == b'g' => {
            digits = digits.trim_end_matches('0').trim_end_matches('.').into()
        }
        _ => {}
    }
    digits + &suffix
}
