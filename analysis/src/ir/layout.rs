//! The data layout: sizes, alignments and offsets of types.

use std::sync::Arc;

use dashmap::DashMap;
use rustc_hash::FxBuildHasher;

use super::{Form, Type, TypeKind};

#[derive(Clone, Debug)]
pub struct DataLayout {
    pub big_endian: bool,
    pub program_address_space: u32,
    pub global_address_space: u32,
    pub alloca_address_space: u32,
    pub non_integral_address_spaces: Vec<u32>,
    /// The parts of its string that only some releases read.
    pub forms: Vec<Form>,
    pointers: Vec<PointerLayout>,
    address_space_names: Vec<(Box<str>, u32)>,
    /// Each width in bits with its alignment in bytes, sorted by width.
    integers: Vec<(u32, u64)>,
    floats: Vec<(u32, u64)>,
    vectors: Vec<(u32, u64)>,
    aggregate_align: u64,
    /// The preferred alignments that are stated, by the letter and the width of their parts. The last wins.
    preferred: Vec<(char, u32, u64)>,
    vectors_align_like_elements: bool,
    /// Types share their parts, so without this a size could take exponential time.
    structs: DashMap<Type, Option<Arc<StructLayout>>, FxBuildHasher>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct PointerLayout {
    pub address_space: u32,
    pub bits: u32,
    /// The width in which offsets are computed.
    pub index_bits: u32,
    pub align: u64,
}

#[derive(Debug)]
pub struct StructLayout {
    pub size: u64,
    pub align: u64,
    pub offsets: Box<[u64]>,
}

impl Default for DataLayout {
    fn default() -> Self {
        DataLayout {
            big_endian: false,
            program_address_space: 0,
            global_address_space: 0,
            alloca_address_space: 0,
            non_integral_address_spaces: Vec::new(),
            pointers: vec![PointerLayout { address_space: 0, bits: 64, index_bits: 64, align: 8 }],
            address_space_names: Vec::new(),
            integers: vec![(8, 1), (16, 2), (32, 4), (64, 4)],
            floats: vec![(16, 2), (32, 4), (64, 8), (128, 16)],
            vectors: vec![(64, 8), (128, 16)],
            aggregate_align: 1,
            preferred: vec![('i', 64, 8), ('a', 0, 8)],
            vectors_align_like_elements: false,
            forms: Vec::new(),
            structs: DashMap::default(),
        }
    }
}

impl DataLayout {
    /// Reads a layout string. An error names the part that is wrong.
    pub fn parse(text: &str) -> Result<DataLayout, String> {
        let mut layout = DataLayout::default();
        if !text.is_empty() {
            for part in text.split('-') {
                layout.apply(part).map_err(|why| format!("in `{part}`, {why}"))?;
            }
        }
        Ok(layout)
    }

    fn apply(&mut self, part: &str) -> Result<(), String> {
        if let Some(spaces) = part.strip_prefix("ni:") {
            for space in spaces.split(':') {
                match address_space(space)? {
                    0 => return Err("address space 0 cannot be non-integral".into()),
                    space => self.non_integral_address_spaces.push(space),
                }
            }
            return Ok(());
        }
        let mut characters = part.chars();
        let letter = characters.next().ok_or("nothing stands between two dashes")?;
        let rest = characters.as_str();
        let fields: Vec<&str> = rest.split(':').collect();
        match (letter, &*fields) {
            ('e' | 'E', [""]) => self.big_endian = letter == 'E',
            ('P', [space]) => self.program_address_space = address_space(space)?,
            ('G', [space]) => self.global_address_space = address_space(space)?,
            ('A', [space]) => self.alloca_address_space = address_space(space)?,
            ('S', [bits]) => _ = alignment(bits)?,
            ('F', [kind]) if kind.starts_with(['i', 'n']) => _ = alignment(&kind[1..])?,
            ('m', ["", "e" | "l" | "o" | "m" | "x" | "w" | "a"]) | ('s', _) => {}
            ('n', widths) => widths.iter().try_for_each(|bits| width(bits).map(drop))?,
            ('v', ["e"]) => {
                self.vectors_align_like_elements = true;
                self.forms.push(Form::ElementAlignedVectors);
            }
            ('a', ["" | "0", abi, preferred @ ..]) if preferred.len() <= 1 => {
                let abi = if *abi == "0" { "8" } else { abi };
                self.aggregate_align = alignments(abi, preferred.first())?;
                self.preferred.push((letter, 0, alignment(preferred.first().unwrap_or(&abi))?));
            }
            ('i' | 'f' | 'v', [bits, abi, preferred @ ..]) if preferred.len() <= 1 => {
                let entry = (width(bits)?, alignments(abi, preferred.first())?);
                self.preferred.push((
                    letter,
                    entry.0,
                    alignment(preferred.first().unwrap_or(abi))?,
                ));
                let table = match letter {
                    'i' if entry.0 == 8 && entry.1 != 1 => {
                        return Err("`i8` must be aligned to 8 bits".into());
                    }
                    'i' => &mut self.integers,
                    'f' => &mut self.floats,
                    _ => &mut self.vectors,
                };
                table.retain(|(bits, _)| *bits != entry.0);
                table.push(entry);
                table.sort_unstable();
            }
            ('p', [space, bits, abi, rest @ ..]) if rest.len() <= 2 => {
                self.set_pointer(space, width(bits)?, alignments(abi, rest.first())?, rest.get(1))?;
            }
            _ => return Err("the letter or the number of fields is wrong".into()),
        }
        Ok(())
    }

    fn set_pointer(
        &mut self,
        space: &str,
        bits: u32,
        align: u64,
        index: Option<&&str>,
    ) -> Result<(), String> {
        let address_space = self.pointer_address_space(space)?;
        let index_bits = index.map_or(Ok(bits), |index| width(index))?;
        if index_bits > bits {
            return Err("the index is wider than the pointer".into());
        }
        let pointer = PointerLayout { address_space, bits, index_bits, align };
        match self.pointers.iter_mut().find(|known| known.address_space == address_space) {
            Some(known) => *known = pointer,
            None => self.pointers.push(pointer),
        }
        Ok(())
    }

    /// Reads what follows `p`: letters for properties, the number, and a name in brackets.
    fn pointer_address_space(&mut self, text: &str) -> Result<u32, String> {
        let (unnamed, name) = text.split_at(text.find('(').unwrap_or(text.len()));
        let number = unnamed.trim_start_matches(['u', 'e', 'z', 'o']);
        let letters = &unnamed[..unnamed.len() - number.len()];
        let space = if number.is_empty() { 0 } else { address_space(number)? };
        if !name.is_empty() {
            self.name_address_space(name, space)?;
        }
        if letters.contains(['u', 'e']) {
            if space == 0 {
                return Err("address space 0 cannot be unstable or have external state".into());
            }
            self.non_integral_address_spaces.push(space);
            self.forms.push(Form::PointerProperties);
        }
        if letters.contains('z') && letters.contains('o') {
            return Err("a null pointer is all zeros or all ones, not both".into());
        }
        if letters.contains(['z', 'o']) {
            self.forms.push(Form::NullValue);
        }
        Ok(space)
    }

    fn name_address_space(&mut self, bracketed: &str, space: u32) -> Result<(), String> {
        let Some(name) = bracketed[1..].strip_suffix(')') else {
            return Err(
                "the name of an address space ends with `)`, straight before the `:`".into()
            );
        };
        if name.is_empty() {
            return Err("the name of an address space cannot be empty".into());
        }
        if self.named_address_space(name).is_some() {
            return Err(format!("`{name}` already names an address space"));
        }
        self.address_space_names.push((name.into(), space));
        self.forms.push(Form::NamedAddressSpace);
        Ok(())
    }

    /// The number of `addrspace("name")`.
    pub fn named_address_space(&self, name: &str) -> Option<u32> {
        match name {
            "A" => Some(self.alloca_address_space),
            "G" => Some(self.global_address_space),
            "P" => Some(self.program_address_space),
            _ => self
                .address_space_names
                .iter()
                .find(|(known, _)| **known == *name)
                .map(|entry| entry.1),
        }
    }

    pub fn pointer(&self, address_space: u32) -> PointerLayout {
        let stated = self.pointers.iter().find(|pointer| pointer.address_space == address_space);
        *stated.unwrap_or(&self.pointers[0])
    }

    /// The size in bits. `None` for a type that is unsized, scalable, unknown or absurdly large.
    pub fn bits(&self, ty: Type) -> Option<u64> {
        match *ty.kind() {
            TypeKind::Integer(bits) | TypeKind::Byte(bits) => Some(bits.into()),
            TypeKind::X86Mmx => Some(64),
            TypeKind::Float(kind) => Some(kind.bits().into()),
            TypeKind::Pointer { address_space } => Some(self.pointer(address_space).bits.into()),
            TypeKind::Vector { length, scalable: false, element } => {
                self.bits(element)?.checked_mul(length.into())
            }
            TypeKind::Array { length, element } => {
                self.size(element)?.checked_mul(length)?.checked_mul(8)
            }
            TypeKind::Struct { .. } => self.of_struct(ty)?.size.checked_mul(8),
            _ => None,
        }
    }

    /// The bytes that a load or store of the type touches.
    pub fn store_size(&self, ty: Type) -> Option<u64> {
        Some(self.bits(ty)?.div_ceil(8))
    }

    /// The bytes from one array element of the type to the next.
    pub fn size(&self, ty: Type) -> Option<u64> {
        match *ty.kind() {
            TypeKind::Array { length, element } => self.size(element)?.checked_mul(length),
            _ => self.store_size(ty)?.checked_next_multiple_of(self.align(ty)?),
        }
    }

    /// The ABI alignment in bytes.
    pub fn align(&self, ty: Type) -> Option<u64> {
        let stated_or_natural = |table: &[(u32, u64)]| {
            let bits = self.bits(ty)?;
            let stated = table.iter().find(|(width, _)| u64::from(*width) == bits);
            Some(stated.map_or(bits.div_ceil(8).next_power_of_two(), |(_, align)| *align))
        };
        match *ty.kind() {
            TypeKind::Integer(bits) | TypeKind::Byte(bits) => {
                let wide_enough = self.integers.iter().find(|(width, _)| *width >= bits);
                wide_enough.or(self.integers.last()).map(|(_, align)| *align)
            }
            TypeKind::Float(_) => stated_or_natural(&self.floats),
            TypeKind::Vector { element, .. } if self.vectors_align_like_elements => {
                let bits = self.bits(ty)?;
                let stated = self.vectors.iter().find(|(width, _)| u64::from(*width) == bits);
                stated.map_or(self.align(element), |(_, align)| Some(*align))
            }
            TypeKind::Vector { .. } | TypeKind::X86Mmx => stated_or_natural(&self.vectors),
            TypeKind::Pointer { address_space } => Some(self.pointer(address_space).align),
            TypeKind::Array { element, .. } => self.align(element),
            TypeKind::Struct { packed: true, .. } => Some(1),
            TypeKind::Struct { .. } => Some(self.of_struct(ty)?.align.max(self.aggregate_align)),
            _ => None,
        }
    }

    /// The alignment that LLVM gives a variable or an `alloca` that states none.
    pub fn preferred_align(&self, ty: Type) -> Option<u64> {
        let part = match *ty.kind() {
            TypeKind::Array { element, .. } => return self.preferred_align(element),
            TypeKind::Integer(bits) => ('i', bits),
            TypeKind::Float(kind) => ('f', kind.bits()),
            TypeKind::Struct { .. } => ('a', 0),
            _ => return self.align(ty),
        };
        let stated = self.preferred.iter().rfind(|(letter, bits, _)| (*letter, *bits) == part);
        Some(self.align(ty)?.max(stated.map_or(1, |(.., align)| *align)))
    }

    /// Whether every type has the same size, alignment and order of bytes in both.
    pub fn agrees_with(&self, other: &DataLayout) -> bool {
        (self.big_endian, &self.pointers, &self.integers)
            == (other.big_endian, &other.pointers, &other.integers)
            && (&self.floats, &self.vectors) == (&other.floats, &other.vectors)
            && self.aggregate_align == other.aggregate_align
            && self.vectors_align_like_elements == other.vectors_align_like_elements
    }

    pub fn of_struct(&self, ty: Type) -> Option<Arc<StructLayout>> {
        if let Some(known) = self.structs.get(&ty) {
            return known.clone();
        }
        let layout = self.lay_out(ty).map(Arc::new);
        self.structs.insert(ty, layout.clone());
        layout
    }

    fn lay_out(&self, ty: Type) -> Option<StructLayout> {
        let TypeKind::Struct { packed, fields, .. } = ty.kind() else { return None };
        let (mut size, mut align) = (0u64, 1);
        let mut offsets = Vec::with_capacity(fields.len());
        for &field in fields {
            let field_align = if *packed { 1 } else { self.align(field)? };
            align = align.max(field_align);
            let offset = size.checked_next_multiple_of(field_align)?;
            offsets.push(offset);
            size = offset.checked_add(self.size(field)?)?;
        }
        Some(StructLayout {
            size: size.checked_next_multiple_of(align)?,
            align,
            offsets: offsets.into(),
        })
    }
}

fn number(text: &str, what: &str, bits: u32) -> Result<u32, String> {
    let digits = text.bytes().all(|byte| byte.is_ascii_digit());
    let value = text.parse().ok().filter(|value| digits && *value < 1 << bits);
    value.ok_or_else(|| format!("{what} must be a number below 2^{bits}"))
}

fn address_space(text: &str) -> Result<u32, String> {
    number(text, "an address space", 24)
}

fn width(text: &str) -> Result<u32, String> {
    match number(text, "a size", 24)? {
        0 => Err("a size cannot be 0".into()),
        bits => Ok(bits),
    }
}

/// An alignment in bits, as bytes.
fn alignment(text: &str) -> Result<u64, String> {
    match number(text, "an alignment", 16)? {
        bits if bits >= 8 && bits.is_power_of_two() => Ok(u64::from(bits / 8)),
        _ => Err("an alignment must be 8 times a power of two".into()),
    }
}

/// The ABI alignment, after checking the preferred one against it.
fn alignments(abi: &str, preferred: Option<&&str>) -> Result<u64, String> {
    let abi = alignment(abi)?;
    match preferred.map(|preferred| alignment(preferred)).transpose()? {
        Some(preferred) if preferred < abi => {
            Err("the preferred alignment is below the ABI alignment".into())
        }
        _ => Ok(abi),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn fields_are_padded_to_the_stated_alignments() {
        let ty = Type::tuple([Type::I8, Type::I64, Type::PTR, Type::integer(65)]);
        let offsets =
            |text| DataLayout::parse(text).unwrap().of_struct(ty).unwrap().offsets.clone();
        assert_eq!(*offsets(""), [0, 4, 16, 24]);
        assert_eq!(*offsets("e-p:32:32-i64:64-i128:128"), [0, 8, 16, 32]);
    }

    #[test]
    fn a_malformed_part_is_named() {
        let error = DataLayout::parse("e-i64:63").unwrap_err();
        assert_eq!(error, "in `i64:63`, an alignment must be 8 times a power of two");
    }
}
