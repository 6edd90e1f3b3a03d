//! `format-mismatch`: the arguments of `printf` and its kin do not fit a constant format.

use super::inspection::Inspection;
use crate::diagnostic::{Code, Finding, Repair};
use crate::ir::{ConstantKind, FloatKind, Module, Opcode, Operand, Type};

/// What a conversion takes from the variable arguments.
#[derive(Clone, Copy)]
enum Wanted {
    Int,
    Long,
    LongLong,
    /// `size_t` or `ptrdiff_t`.
    Size,
    Double,
    Pointer,
    /// Targets pass it in different ways.
    Anything,
}

struct Conversion {
    spelling: String,
    wanted: Wanted,
}

pub fn check(here: &Inspection<'_, '_>) -> Option<Finding> {
    let position = here.builtin?.format_position()?;
    let (format, values) = here.instruction.arguments()[position..].split_first()?;
    let conversions = conversions(text_at(here, format)?)?;
    // These return an `int`.
    let int = here.instruction.ty;
    let int = if int.is_integer() { int } else { Type::I32 };
    for (conversion, value) in conversions.iter().zip(values) {
        if let Some(finding) = mismatch(here, conversion, value, int) {
            return Some(finding);
        }
    }
    let (span, consequence) = match values.get(conversions.len()) {
        Some(surplus) => (surplus.span, "this one is never printed"),
        None if values.len() < conversions.len() => (format.span, "it prints whatever it finds"),
        None => return None,
    };
    let (count, passed) = (conversions.len(), values.len());
    let plural = if count == 1 { "" } else { "s" };
    let message = format!(
        "the format takes {count} value{plural} and the call passes {passed}, so {consequence}"
    );
    Some(Finding::new(Code::FormatMismatch, span, message))
}

fn text_at<'a>(here: &Inspection<'_, 'a>, pointer: &Operand) -> Option<&'a [u8]> {
    let (name, offset) = here.function.global_and_offset(pointer.value)?;
    let variable = here.function.module.definitive_variable(name).filter(|it| it.is_constant)?;
    let ConstantKind::Bytes(bytes) = &variable.initializer.as_ref()?.value.kind else {
        return None;
    };
    let rest = bytes.get(usize::try_from(offset).ok()?..)?;
    Some(&rest[..memchr::memchr(0, rest)?])
}

/// One for each value that the format takes. There are none if it has anything that is not standard.
fn conversions(mut format: &[u8]) -> Option<Vec<Conversion>> {
    let mut all = Vec::new();
    while let Some(start) = memchr::memchr(b'%', format) {
        let rest = &format[start + 1..];
        let options = rest.iter().take_while(|byte| b"-+ #'.*0123456789".contains(byte)).count();
        let letters = rest[options..].iter().take_while(|byte| b"hljztL".contains(byte)).count();
        let (length, style) = (&rest[options..options + letters], *rest.get(options + letters)?);
        let spelling =
            String::from_utf8_lossy(&format[start..=start + 1 + options + letters]).into_owned();
        format = &rest[options + letters + 1..];
        let wanted = match (style, length) {
            (b'%', _) | (b'm', _) => continue,
            (b'd' | b'i' | b'o' | b'u' | b'x' | b'X' | b'c', _) => match length {
                b"" | b"h" | b"hh" => Wanted::Int,
                b"l" if style == b'c' => Wanted::Anything,
                b"l" => Wanted::Long,
                b"ll" | b"j" => Wanted::LongLong,
                b"z" | b"t" => Wanted::Size,
                _ => return None,
            },
            (b'a' | b'A' | b'e' | b'E' | b'f' | b'F' | b'g' | b'G', b"" | b"l") => Wanted::Double,
            (b'a' | b'A' | b'e' | b'E' | b'f' | b'F' | b'g' | b'G', b"L") => Wanted::Anything,
            (b's' | b'p' | b'n', _) => Wanted::Pointer,
            _ => return None,
        };
        for _ in rest[..options].iter().filter(|byte| **byte == b'*') {
            all.push(Conversion { spelling: "*".to_owned(), wanted: Wanted::Int });
        }
        all.push(Conversion { spelling, wanted });
    }
    Some(all)
}

/// The widths that `long` and `size_t` may have.
fn widths(module: &Module, wanted: Wanted) -> Vec<u32> {
    let Some(triple) = &module.environment().triple else { return vec![64, 32] };
    match wanted {
        Wanted::Long if triple.contains("windows") => vec![32],
        _ if !module.has_exact_layout() => vec![64, 32, 16],
        Wanted::Long => vec![module.layout().pointer(0).index_bits.max(32)],
        _ => vec![module.layout().pointer(0).index_bits],
    }
}

fn mismatch(
    here: &Inspection<'_, '_>,
    conversion: &Conversion,
    value: &Operand,
    int: Type,
) -> Option<Finding> {
    let (module, ty, double) = (here.function.module, value.ty, Type::float(FloatKind::Double));
    let accepted: Vec<Type> = match conversion.wanted {
        Wanted::Anything => return None,
        Wanted::Pointer if ty.is_pointer() => return None,
        // Where an `int` has 16 bits, a `double` may have 32.
        Wanted::Double if int != Type::I32 && ty.is_float() => return None,
        Wanted::Pointer => vec![Type::PTR],
        Wanted::Double => vec![double],
        Wanted::Int => vec![int],
        Wanted::LongLong => vec![Type::I64],
        Wanted::Long | Wanted::Size => {
            widths(module, conversion.wanted).into_iter().map(Type::integer).collect()
        }
    };
    if accepted.contains(&ty) {
        return None;
    }
    let (to, spelling) = (accepted[0], &conversion.spelling);
    let message = format!(
        "`{spelling}` takes `{to}`, but this is `{ty}`; nothing converts a variable argument"
    );
    let mut finding = Finding::new(Code::FormatMismatch, value.span, message);
    let is_narrower = ty.is_integer() && ty.integer_bits() < to.integer_bits();
    let cast = match conversion.wanted {
        Wanted::Double if ty.is_float() && module.layout().bits(ty) < Some(64) => {
            Some(Opcode::FpExt)
        }
        _ if !is_narrower => None,
        _ if ty != Type::I1 && spelling.ends_with(['d', 'i', '*']) => Some(Opcode::SExt),
        _ => Some(Opcode::ZExt),
    };
    if let Some(cast) = cast {
        let bits = to.integer_bits().unwrap_or(64);
        finding.repair(Repair::ExtendArgument {
            call: here.instruction.span,
            argument: value.span,
            cast,
            bits,
        });
    }
    Some(finding)
}
