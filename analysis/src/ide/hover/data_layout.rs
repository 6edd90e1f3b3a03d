//! A data layout string in words. Whether it is valid is decided where it is parsed.

use crate::ide::{Markup, Text};

pub(super) fn describe(layout: &str) -> Markup {
    const MOST_PARTS: usize = 64;
    let mut markup = Markup::default();
    for part in layout.split('-').take(MOST_PARTS) {
        if let Some(meaning) = meaning(part) {
            markup.row([Text::new().code(part), Text::new().plain(meaning)]);
        }
    }
    markup
}

fn meaning(part: &str) -> Option<String> {
    if let Some(spaces) = part.strip_prefix("ni:") {
        return Some(format!(
            "pointers are not integral in address space {}",
            spaces.replace(':', ", ")
        ));
    }
    let (letter, rest) = part.split_at_checked(1)?;
    let fields: Vec<&str> = rest.split(':').collect();
    Some(match (letter, &*fields) {
        ("e", _) => "little-endian".into(),
        ("E", _) => "big-endian".into(),
        ("S", [bits]) => format!("the stack is aligned to {bits} bits"),
        ("P", [space]) => format!("functions are in address space {space}"),
        ("G", [space]) => format!("globals are in address space {space}"),
        ("A", [space]) => format!("the stack is in address space {space}"),
        ("n", widths) => format!("native integers have {} bits", widths.join(", ")),
        ("m", [_, style]) => format!("symbols are mangled for {}", mangling(style)?),
        ("F", [rule]) => match rule.split_at_checked(1)? {
            ("i", bits) => format!("function pointers are aligned to {bits} bits"),
            (_, bits) => {
                format!("function pointers are aligned to {bits} bits, and as their function is")
            }
        },
        ("a", [_, alignments @ ..]) => format!("aggregates are {}", aligned(alignments)?),
        ("i", [bits, alignments @ ..]) => {
            format!("{bits}-bit integers are {}", aligned(alignments)?)
        }
        ("f", [bits, alignments @ ..]) => format!("{bits}-bit floats are {}", aligned(alignments)?),
        ("v", [bits, alignments @ ..]) => {
            format!("{bits}-bit vectors are {}", aligned(alignments)?)
        }
        ("p", [space, bits, rest @ ..]) => {
            let space = space.trim_start_matches(['u', 'e']);
            let space = if space.is_empty() { "0" } else { space };
            let index =
                rest.get(2).map(|bits| format!(", with {bits}-bit indices")).unwrap_or_default();
            format!("pointers in address space {space} have {bits} bits, {}{index}", aligned(rest)?)
        }
        _ => return None,
    })
}

fn aligned(alignments: &[&str]) -> Option<String> {
    Some(match alignments {
        [] => return None,
        [abi, preferred, ..] if abi != preferred => {
            format!("aligned to {abi} bits ({preferred} preferred)")
        }
        [abi, ..] => format!("aligned to {abi} bits"),
    })
}

fn mangling(style: &str) -> Option<&'static str> {
    Some(match style {
        "e" => "ELF",
        "l" => "GOFF",
        "m" => "MIPS",
        "o" => "Mach-O",
        "x" => "COFF on 32-bit x86",
        "w" => "COFF",
        "a" => "XCOFF",
        _ => return None,
    })
}
