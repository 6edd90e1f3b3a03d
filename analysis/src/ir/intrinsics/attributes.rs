//! Reads a row of `attributes.txt`.

use crate::ir::{
    Attr, Attribute, AttributeValue, Captures, MemoryEffects, ModRef, RangeAttribute, wrapped,
};

#[derive(Default)]
pub(super) struct IntrinsicAttributes {
    pub function: Vec<Attribute>,
    pub result: Vec<Attribute>,
    pub parameters: Vec<Vec<Attribute>>,
}

impl IntrinsicAttributes {
    pub fn parse(row: &str) -> Option<IntrinsicAttributes> {
        let mut parsed = IntrinsicAttributes::default();
        for entry in row.split_whitespace() {
            let parts: Vec<&str> = entry.split(':').collect();
            let (position, words) = parts.split_first()?;
            let list = match *position {
                "fn" => &mut parsed.function,
                "ret" => &mut parsed.result,
                index => {
                    let index: usize = index.parse().ok()?;
                    parsed.parameters.resize(parsed.parameters.len().max(index + 1), Vec::new());
                    &mut parsed.parameters[index]
                }
            };
            list.push(attribute(words)?);
        }
        Some(parsed)
    }
}

fn attribute(words: &[&str]) -> Option<Attribute> {
    let value = match words {
        ["nocapture"] => {
            return Some(Attribute::implied(
                Attr::Captures,
                AttributeValue::Captures(Captures::NONE),
            ));
        }
        ["memory", access, locations @ ..] => AttributeValue::Memory(effects(access, locations)?),
        ["range", bits, start, end] => {
            let bits = bits.parse().ok()?;
            let (start, end) =
                (wrapped(start.parse().ok()?, bits), wrapped(end.parse().ok()?, bits));
            AttributeValue::Range(Box::new(RangeAttribute { bits, start, end }))
        }
        [_, integer] => AttributeValue::Integer(integer.parse().ok()?),
        _ => AttributeValue::None,
    };
    Some(Attribute::implied(words.first()?.parse().ok()?, value))
}

fn effects(access: &str, locations: &[&str]) -> Option<MemoryEffects> {
    let access = ModRef::from_word(access)?;
    if locations.is_empty() {
        return Some(MemoryEffects::everywhere(access));
    }
    let add = |all: MemoryEffects, location: &&str| Some(all.with(location.parse().ok()?, access));
    locations.iter().try_fold(MemoryEffects::NONE, add)
}
