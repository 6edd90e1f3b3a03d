//! The instructions that the tests evaluate.

use std::sync::LazyLock;

use dashu_int::IBig;
use itertools::{Itertools, iproduct};
use strum::IntoEnumIterator;

use super::harness::{LAYOUT, Line, lower, text_of};
use crate::ir::{Flags, FloatKind, FloatLiteral, FloatPredicate, IntPredicate, Module, Opcode};
use crate::semantics::intrinsic::ROWS;
use crate::semantics::*;

/// Each text, with its module.
pub static SUITES: LazyLock<Vec<(String, Module)>> = LazyLock::new(|| {
    let mut texts = vec![
        text_of(LAYOUT, "", &integers()),
        text_of(LAYOUT, "", &floats()),
        text_of(LAYOUT, "", &[vectors(), bitcasts(), pointers()].concat()),
        text_of("E", "", &bitcasts()),
    ];
    for mode in ["preserve-sign,ieee", "ieee,preserve-sign", "positive-zero", "dynamic"] {
        texts.push(text_of(LAYOUT, &format!("\"denormal-fp-math\"=\"{mode}\""), &denormals()));
    }
    texts.into_iter().map(|text| (text.clone(), lower(&text))).collect()
});

const WIDTHS: [u32; 6] = [1, 4, 16, 64, 65, 128];

/// Every value of a narrow type, or the boundary values of a wide one, and poison.
fn integer_values(width: u32) -> Vec<String> {
    let top = IBig::ONE << (width as usize - 1);
    let values: Vec<IBig> = match width {
        ..=4 => (0..1 << width).map(IBig::from).collect(),
        _ => {
            let small = [0, 1, -1, 3, width as i32 - 1, width as i32].map(IBig::from);
            small.into_iter().chain([-&top, &top - 1, &top / 3]).collect()
        }
    };
    values.iter().map(IBig::to_string).chain(["poison".to_owned()]).collect()
}

fn flag_sets(flags: Flags) -> Vec<String> {
    let sets = flags.iter().collect_vec().into_iter().powerset();
    sets.map(|set| Flags::from_iter(set).words().join(" ")).collect()
}

fn pure_rows() -> impl Iterator<Item = (&'static str, Pure)> {
    ROWS.iter().filter_map(|(name, id, _)| match id {
        IntrinsicId::Pure(pure) => Some((*name, *pure)),
        _ => None,
    })
}

fn call(result: &str, flags: &str, name: &str, arguments: String) -> Line {
    (format!("call {flags} {result} @llvm.{name}({arguments})"), result.to_owned())
}

fn integers() -> Vec<Line> {
    let mut lines = Vec::new();
    for width in WIDTHS {
        let (ty, values) = (format!("i{width}"), integer_values(width));
        for (a, b) in iproduct!(&values, &values) {
            for opcode in Opcode::iter().filter(|opcode| opcode.is_integer_binary()) {
                for flags in flag_sets(opcode.flags()) {
                    lines.push((format!("{opcode} {flags} {ty} {a}, {b}"), ty.clone()));
                }
            }
            for (predicate, flag) in iproduct!(IntPredicate::iter(), ["", "samesign"]) {
                lines.push((format!("icmp {flag} {predicate} {ty} {a}, {b}"), "i1".to_owned()));
            }
            lines.extend(integer_calls(width, &values, a, b));
        }
        for (a, to) in iproduct!(&values, [1, 2, 3, 5, 64, 100]) {
            let opcodes = match to.cmp(&width) {
                std::cmp::Ordering::Less => vec![Opcode::Trunc],
                std::cmp::Ordering::Equal => vec![Opcode::BitCast],
                std::cmp::Ordering::Greater => vec![Opcode::ZExt, Opcode::SExt],
            };
            for opcode in opcodes {
                for flags in flag_sets(opcode.flags()) {
                    lines.push((format!("{opcode} {flags} {ty} {a} to i{to}"), format!("i{to}")));
                }
            }
        }
    }
    lines
}

fn integer_calls(width: u32, values: &[String], a: &str, b: &str) -> Vec<Line> {
    use IntegerIntrinsic::*;
    let ty = format!("i{width}");
    let (one, two) = (format!("{ty} {a}"), format!("{ty} {a}, {ty} {b}"));
    let mut lines = Vec::new();
    for (name, pure) in pure_rows() {
        let mut add = |result: &str, arguments| lines.push(call(result, "", name, arguments));
        match pure {
            Pure::WithOverflow(..) => add(&format!("{{ {ty}, i1 }}"), two.clone()),
            Pure::Integer(Compare(_)) => add("i2", two.clone()),
            Pure::Integer(Abs | Ctlz | Cttz) if b == "0" || b == "1" => {
                add(&ty, format!("{one}, i1 {b}"))
            }
            Pure::Integer(Ctpop | BitReverse) if b == "0" => add(&ty, one.clone()),
            Pure::Integer(Bswap) if b == "0" && width.is_multiple_of(16) => add(&ty, one.clone()),
            Pure::Integer(Fshl | Fshr) if width <= 4 || a == "3" => {
                values.iter().for_each(|amount| add(&ty, format!("{two}, {ty} {amount}")));
            }
            Pure::Integer(Extremum(..) | AddSat(_) | SubSat(_) | ShlSat(_) | Clmul) => {
                add(&ty, two.clone())
            }
            Pure::Identity if name == "expect" && b == "0" => add(&ty, two.clone()),
            _ => {}
        }
    }
    lines
}

/// Zeros, denormals, ties, the ends of the range, infinities and both kinds of NaN.
fn float_values(kind: FloatKind) -> Vec<String> {
    let (least, greatest) = match kind {
        FloatKind::Half => ("0x1.p-24", "0x1.ffcp15"),
        FloatKind::Bfloat => ("0x1.p-133", "0x1.fep127"),
        FloatKind::Float => ("0x1.p-149", "0x1.fffffep127"),
        FloatKind::Double | FloatKind::PpcFp128 => ("0x1.p-1074", "0x1.fffffffffffffp1023"),
        FloatKind::X86Fp80 => ("0x1.p-16445", "0x1.fffffffffffffffep16383"),
        FloatKind::Fp128 => ("0x1.p-16494", "0x1.ffffffffffffffffffffffffffffp16383"),
    };
    let common =
        ["0.0", "-0.0", "1.0", "-2.5", "0.1", "128.0", "+inf", "-inf", "-nan(0x5)", "+snan(0x3)"];
    let literal =
        |text| FloatLiteral::portable(FloatLiteral::parse(text, kind).unwrap().bits, kind);
    common.into_iter().chain([least, greatest]).map(literal).chain(["poison".to_owned()]).collect()
}

fn floats() -> Vec<Line> {
    let mut lines = Vec::new();
    for kind in FloatKind::iter() {
        let (ty, values): (&str, _) = (kind.into(), float_values(kind));
        let all_flags =
            if kind == FloatKind::Float { &["", "nnan", "ninf", "nsz"][..] } else { &[""] };
        for (a, b, flags) in iproduct!(&values, &values, all_flags) {
            for opcode in Opcode::iter().filter(|opcode| opcode.is_float_binary()) {
                lines.push((format!("{opcode} {flags} {ty} {a}, {b}"), ty.to_owned()));
            }
            if flags.is_empty() || a == b {
                for predicate in FloatPredicate::iter() {
                    lines
                        .push((format!("fcmp {flags} {predicate} {ty} {a}, {b}"), "i1".to_owned()));
                }
            }
            lines.extend(float_calls(ty, &values, flags, a, b));
        }
        for (a, flags) in iproduct!(&values, all_flags) {
            lines.push((format!("fneg {flags} {ty} {a}"), ty.to_owned()));
            lines.push((format!("select {flags} i1 true, {ty} {a}, {ty} poison"), ty.to_owned()));
            for other in FloatKind::iter().filter(|other| other.bits() != kind.bits()) {
                let opcode = if other.bits() < kind.bits() { "fptrunc" } else { "fpext" };
                let to: &str = other.into();
                lines.push((format!("{opcode} {flags} {ty} {a} to {to}"), to.to_owned()));
            }
        }
        for (a, to, sign) in iproduct!(&values, ["i1", "i8", "i64", "i200"], ["s", "u"]) {
            lines.push((format!("fpto{sign}i {ty} {a} to {to}"), to.to_owned()));
            lines.push(call(to, "", &format!("fpto{sign}i.sat"), format!("{ty} {a}")));
        }
        for (width, opcode) in iproduct!([4, 64, 200], ["sitofp", "uitofp", "uitofp nneg"]) {
            let convert = |a| (format!("{opcode} i{width} {a} to {ty}"), ty.to_owned());
            lines.extend(integer_values(width).into_iter().map(convert));
        }
    }
    lines
}

fn float_calls(ty: &str, values: &[String], flags: &str, a: &str, b: &str) -> Vec<Line> {
    use FloatIntrinsic::*;
    let (one, two) = (format!("{ty} {a}"), format!("{ty} {a}, {ty} {b}"));
    let is_first = b == values[0];
    let mut lines = Vec::new();
    for (name, pure) in pure_rows() {
        let Pure::Float(intrinsic) = pure else { continue };
        let mut add = |arguments| lines.push(call(ty, flags, name, arguments));
        match intrinsic {
            CopySign | Extremum(..) => add(two.clone()),
            Library(_) | Powi if ty != "double" => {}
            Library(LibraryFunction::Pow | LibraryFunction::Atan2) => add(two.clone()),
            Fma | FmulAdd if flags.is_empty() => {
                values.iter().step_by(3).for_each(|c| add(format!("{two}, {ty} {c}")));
            }
            _ if !is_first => {}
            Fabs | Canonicalize | Sqrt | Round(_) | Library(_) => add(one.clone()),
            Powi => [0, 3, -2].into_iter().for_each(|power| add(format!("{one}, i32 {power}"))),
            Ldexp if !matches!(ty, "half" | "float" | "double") => {}
            Ldexp => {
                [3, -140, 99999].into_iter().for_each(|power| add(format!("{one}, i32 {power}")))
            }
            RoundToInteger(_) => lines.push(call("i64", "", name, one.clone())),
            IsFpClass => {
                let test = |bit| call("i1", "", name, format!("{one}, i32 {}", 1 << bit));
                lines.extend((0..10).map(test));
            }
            Fma | FmulAdd | ToIntegerSat(_) => {}
        }
    }
    lines
}

fn denormals() -> Vec<Line> {
    let values = ["0x36A0000000000000", "0xB6A0000000000000", "0x3810000000000000", "0.5", "-0.0"];
    let mut lines = Vec::new();
    for (a, b) in iproduct!(values, values) {
        for opcode in ["fadd", "fmul", "fdiv"] {
            lines.push((format!("{opcode} float {a}, {b}"), "float".to_owned()));
        }
        lines.push((format!("fcmp oeq float {a}, {b}"), "i1".to_owned()));
    }
    for a in values {
        lines.push((format!("fneg float {a}"), "float".to_owned()));
        lines.push(call("float", "", "canonicalize", format!("float {a}")));
    }
    lines
}

fn vectors() -> Vec<Line> {
    const V: &str = "<4 x i8>";
    let values = [
        "<i8 1, i8 -128, i8 127, i8 -1>",
        "<i8 3, i8 poison, i8 7, i8 2>",
        "<i8 5, i8 -1, i8 0, i8 8>",
        "splat (i8 2)",
        "poison",
    ];
    let line = |instruction: String, ty: &str| (instruction, ty.to_owned());
    let mut lines = Vec::new();
    for (a, b) in iproduct!(values, values) {
        for opcode in ["add nsw", "mul nuw", "sdiv", "urem", "shl", "or disjoint"] {
            lines.push(line(format!("{opcode} {V} {a}, {b}"), V));
        }
        lines.push(line(format!("icmp slt {V} {a}, {b}"), "<4 x i1>"));
        let two = format!("{V} {a}, {V} {b}");
        lines.push(call(V, "", "sadd.sat", two.clone()));
        lines.push(call("{ <4 x i8>, <4 x i1> }", "", "umul.with.overflow", two.clone()));
        for test in ["i1 true", "i1 false", "i1 poison", "<4 x i1> <i1 1, i1 0, i1 poison, i1 1>"] {
            lines.push(line(format!("select {test}, {two}"), V));
        }
        for mask in ["<i32 7, i32 poison, i32 1>", "zeroinitializer", "poison"] {
            lines.push(line(format!("shufflevector {two}, <3 x i32> {mask}"), "<3 x i8>"));
        }
    }
    for a in values {
        for index in ["i32 0", "i1 1", "i2 3", "i8 4", "i65 18446744073709551616", "i8 poison"] {
            lines.push(line(format!("extractelement {V} {a}, {index}"), "i8"));
            lines.push(line(format!("insertelement {V} {a}, i8 9, {index}"), V));
        }
        lines.push(line(format!("freeze {V} {a}"), V));
        lines.push(line(format!("sext {V} {a} to <4 x i16>"), "<4 x i16>"));
        lines.push(call(V, "", "vector.reverse", format!("{V} {a}")));
        lines.push(call("<2 x i8>", "", "vector.extract", format!("{V} {a}, i64 2")));
        lines.push(call(V, "", "vector.insert", format!("{V} {a}, <2 x i8> <i8 4, i8 6>, i64 2")));
        for name in ["add", "mul", "and", "or", "xor", "smin", "smax", "umin", "umax"] {
            lines.push(call("i8", "", &format!("vector.reduce.{name}"), format!("{V} {a}")));
        }
        let (pair, ty) =
            (format!("{{ i1 true, [1 x {V}] [{V} {a}] }}"), format!("{{ i1, [1 x {V}] }}"));
        lines.push(line(format!("extractvalue {ty} {pair}, 1, 0"), V));
        lines.push(line(format!("insertvalue {ty} poison, {V} {a}, 1, 0"), &ty));
    }
    for a in
        ["<float 1.0, float -0.0, float 3.5>", "<float 0x7FF8000000000000, float 2.0, float 0.5>"]
    {
        lines.push(line(format!("fmul <3 x float> {a}, splat (float 2.0)"), "<3 x float>"));
        for name in ["fmin", "fmax", "fminimum", "fmaximum", "fadd", "fmul"] {
            let start = if matches!(name, "fadd" | "fmul") { "float 2.0, " } else { "" };
            lines.push(call(
                "float",
                "",
                &format!("vector.reduce.{name}"),
                format!("{start}<3 x float> {a}"),
            ));
        }
    }
    for (base, count) in iproduct!([0, 5, 254], [1, 7, 255]) {
        lines.push(call("<4 x i1>", "", "get.active.lane.mask", format!("i8 {base}, i8 {count}")));
    }
    lines.push(call(V, "", "stepvector", String::new()));
    lines
}

fn bitcasts() -> Vec<Line> {
    let values = [
        ("i32", "305419896"),
        ("float", "-2.5"),
        ("<2 x i16>", "<i16 258, i16 772>"),
        ("<4 x i8>", "<i8 1, i8 poison, i8 3, i8 -4>"),
        ("<8 x i4>", "<i4 1, i4 2, i4 3, i4 4, i4 5, i4 6, i4 7, i4 8>"),
        ("<2 x half>", "<half 1.0, half -2.0>"),
        ("<1 x i32>", "<i32 77>"),
    ];
    let casts = iproduct!(values, values);
    casts
        .map(|((from, a), (to, _))| (format!("bitcast {from} {a} to {to}"), to.to_owned()))
        .collect()
}

fn pointers() -> Vec<Line> {
    const P: &str = "ptr addrspace(1)";
    let mut lines = Vec::new();
    for address in [0, 16, 40, 200, 0x1fe] {
        let base = format!("{P} inttoptr (i16 {address} to {P})");
        let flag_sets = ["", "nuw", "nusw", "inbounds"];
        for (flags, index) in iproduct!(flag_sets, ["i8 0", "i8 2", "i4 -3", "i8 70", "i16 257"]) {
            for indices in [
                format!("i16, {base}, {index}"),
                format!("{{ i8, [9 x i16] }}, {base}, i8 1, i32 1, {index}"),
            ] {
                lines.push((format!("getelementptr {flags} {indices}"), P.to_owned()));
            }
        }
        lines.push((format!("ptrtoint {base} to i32"), "i32".to_owned()));
        lines.push((format!("ptrtoaddr {base} to i8"), "i8".to_owned()));
        lines.push((format!("inttoptr i32 {address} to {P}"), P.to_owned()));
        lines.push((format!("icmp eq {base}, null"), "i1".to_owned()));
        lines.push(call(P, "", "ptrmask", format!("{base}, i8 -32")));
    }
    lines
}
