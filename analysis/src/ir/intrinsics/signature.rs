//! An intrinsic's signature as a pattern over types, and matching a function type against it.
//!
//! Overloaded positions are numbered in order, results first. Matching binds them all, and then
//! checks the positions that derive from them, which may come earlier.

use itertools::Itertools;

use crate::ir::{FloatKind, FunctionType, Type, TypeKind};
use crate::source::Atom;

pub(super) struct Signature {
    results: Vec<Pattern>,
    parameters: Vec<Pattern>,
    variadic: bool,
}

enum Pattern {
    Exact(Type),
    Any(Class),
    /// A function of an overloaded type.
    Derived(usize, Derivation),
    /// The inner pattern, in a vector as long as the overloaded type if that is one.
    Lanes(usize, Box<Pattern>),
    /// A vector of pointers as long as the overloaded type. It is itself an overload.
    Pointers(usize),
    /// A type that the table cannot spell.
    Unchecked,
}

#[derive(Clone, Copy)]
enum Class {
    All,
    Integer,
    Float,
    Vector,
    Pointer,
    ScalarInteger,
    ScalarFloat,
    IntegerVector,
    FloatVector,
    PointerVector,
}

impl Class {
    fn from_code(code: &str) -> Option<Class> {
        Some(match code {
            "any" => Class::All,
            "anyint" => Class::Integer,
            "anyfloat" => Class::Float,
            "anyvector" => Class::Vector,
            "anyptr" => Class::Pointer,
            "scalarint" => Class::ScalarInteger,
            "scalarfloat" => Class::ScalarFloat,
            "intvector" => Class::IntegerVector,
            "floatvector" => Class::FloatVector,
            "ptrvector" => Class::PointerVector,
            _ => return None,
        })
    }

    fn holds(self, ty: Type) -> bool {
        match self {
            Class::All => true,
            Class::Integer => ty.scalar().is_integer(),
            Class::Float => ty.scalar().is_float(),
            Class::Vector => ty.is_vector(),
            Class::Pointer => ty.is_pointer(),
            Class::ScalarInteger => ty.is_integer(),
            Class::ScalarFloat => ty.is_float(),
            Class::IntegerVector => ty.is_vector() && ty.scalar().is_integer(),
            Class::FloatVector => ty.is_vector() && ty.scalar().is_float(),
            Class::PointerVector => ty.is_vector() && ty.scalar().is_pointer(),
        }
    }

    fn description(self) -> &'static str {
        match self {
            Class::All => "any type",
            Class::Integer => "an integer or a vector of integers",
            Class::Float => "a floating-point type or a vector of one",
            Class::Vector => "a vector",
            Class::Pointer => "a pointer",
            Class::ScalarInteger => "an integer",
            Class::ScalarFloat => "a floating-point type",
            Class::IntegerVector => "a vector of integers",
            Class::FloatVector => "a vector of a floating-point type",
            Class::PointerVector => "a vector of pointers",
        }
    }
}

#[derive(Clone, Copy)]
enum Derivation {
    Same,
    Wider,
    Narrower,
    Element,
    /// As many bits, in this many times the elements.
    Split(u32),
    /// Integers of the same width.
    Bits,
    /// This fraction of the elements.
    Part(u32),
}

/// The first way in which a function type fails to be an intrinsic's.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum SignatureMismatch {
    Count { expected: usize },
    Variadic { expected: bool },
    Result { expected: String },
    Parameter { index: usize, expected: String },
}

impl Signature {
    pub fn parse(row: &str) -> Option<Signature> {
        let (results, parameters) = row.split_once(';')?;
        let fixed = parameters.strip_suffix("...");
        let list =
            |codes: &str| codes.split_whitespace().map(Pattern::parse).collect::<Option<_>>();
        Some(Signature {
            results: list(results)?,
            parameters: list(fixed.unwrap_or(parameters))?,
            variadic: fixed.is_some(),
        })
    }

    fn patterns(&self) -> impl Iterator<Item = &Pattern> {
        self.results.iter().chain(&self.parameters)
    }

    pub fn is_overloaded(&self) -> bool {
        self.patterns().any(Pattern::is_overload)
    }

    /// The types at the overloaded positions.
    pub fn overloads(&self, ty: &FunctionType) -> Result<Vec<Type>, SignatureMismatch> {
        if ty.parameters.len() != self.parameters.len() {
            return Err(SignatureMismatch::Count { expected: self.parameters.len() });
        }
        if ty.variadic != self.variadic {
            return Err(SignatureMismatch::Variadic { expected: self.variadic });
        }
        let results = match (self.results.len(), ty.result.kind()) {
            (0, TypeKind::Void) => Vec::new(),
            (1, _) => vec![ty.result],
            (count @ 2.., TypeKind::Struct { fields, .. }) if fields.len() == count => {
                fields.to_vec()
            }
            (count, TypeKind::Unknown | TypeKind::Missing(_)) => vec![Type::UNKNOWN; count],
            _ => {
                return Err(SignatureMismatch::Result {
                    expected: format!("`{}`", self.spell_result()),
                });
            }
        };
        let pairs = || self.patterns().zip(results.iter().chain(&ty.parameters).copied());
        let overloads: Vec<Type> =
            pairs().filter(|pair| pair.0.is_overload()).map(|pair| pair.1).collect();

        // A wrong overload makes what derives from it look wrong too, so it is blamed first.
        let faults =
            pairs().enumerate().filter(|(_, (pattern, ty))| !pattern.admits(*ty, &overloads));
        let Some((position, (pattern, _))) =
            faults.min_by_key(|(_, (pattern, _))| !matches!(pattern, Pattern::Any(_)))
        else {
            return Ok(overloads);
        };
        let expected = pattern.expectation(&overloads);
        Err(match position.checked_sub(results.len()) {
            Some(index) => SignatureMismatch::Parameter { index, expected },
            None if results.len() == 1 => SignatureMismatch::Result { expected },
            None => SignatureMismatch::Result {
                expected: format!("a struct whose field {position} is {expected}"),
            },
        })
    }

    /// Each position's text, results first.
    fn spellings(&self) -> Vec<String> {
        let mut slots = 0..;
        let spell = |pattern: &Pattern| match pattern.is_overload() {
            true => format!("T{}", slots.next().unwrap_or_default()),
            false => pattern.spell(),
        };
        self.patterns().map(spell).collect()
    }

    fn spell_result(&self) -> String {
        match &self.spellings()[..self.results.len()] {
            [] => "void".to_owned(),
            [only] => only.clone(),
            several => format!("{{ {} }}", several.join(", ")),
        }
    }

    pub fn describe(&self, name: &str, is_immarg: impl Fn(usize) -> bool) -> String {
        let spellings = self.spellings().into_iter().skip(self.results.len()).enumerate();
        let parameters = spellings
            .map(|(index, ty)| if is_immarg(index) { format!("{ty} immarg") } else { ty })
            .chain(self.variadic.then(|| "...".to_owned()))
            .join(", ");
        let overloads = self.patterns().filter(|pattern| pattern.is_overload()).enumerate();
        let bounds =
            overloads.map(|(slot, pattern)| format!("T{slot} is {}", pattern.spell())).join(", ");
        let separator = if bounds.is_empty() { "" } else { " where " };
        format!("{} @llvm.{name}({parameters}){separator}{bounds}", self.spell_result())
    }
}

impl Pattern {
    fn parse(code: &str) -> Option<Pattern> {
        if let Some(class) = Class::from_code(code) {
            return Some(Pattern::Any(class));
        }
        let parts: Vec<&str> = code.splitn(3, ':').collect();
        let derived =
            |slot: &str, derivation| Some(Pattern::Derived(slot.parse().ok()?, derivation));
        match parts[..] {
            ["exnref"] => Some(Pattern::Unchecked),
            ["same", slot] => derived(slot, Derivation::Same),
            ["wider", slot] => derived(slot, Derivation::Wider),
            ["narrower", slot] => derived(slot, Derivation::Narrower),
            ["element", slot] => derived(slot, Derivation::Element),
            ["split2", slot] => derived(slot, Derivation::Split(2)),
            ["split4", slot] => derived(slot, Derivation::Split(4)),
            ["bits", slot] => derived(slot, Derivation::Bits),
            ["part", slot, parts] => derived(slot, Derivation::Part(parts.parse().ok()?)),
            ["pointers", slot] => Some(Pattern::Pointers(slot.parse().ok()?)),
            ["lanes", slot, inner] => {
                Some(Pattern::Lanes(slot.parse().ok()?, Box::new(Pattern::parse(inner)?)))
            }
            _ => exact_type(&parts).map(Pattern::Exact),
        }
    }

    fn is_overload(&self) -> bool {
        matches!(self, Pattern::Any(_) | Pattern::Pointers(_))
    }

    /// The one type that fits, if there is exactly one.
    fn resolve(&self, overloads: &[Type]) -> Option<Type> {
        match self {
            Pattern::Exact(ty) => Some(*ty),
            Pattern::Derived(slot, derivation) => derivation.apply(*overloads.get(*slot)?),
            Pattern::Lanes(slot, inner) => {
                Some(overloads.get(*slot)?.with_scalar(inner.resolve(overloads)?))
            }
            Pattern::Any(_) | Pattern::Pointers(_) | Pattern::Unchecked => None,
        }
    }

    fn admits(&self, ty: Type, overloads: &[Type]) -> bool {
        match self {
            _ if !ty.is_known() => true,
            Pattern::Unchecked => true,
            Pattern::Any(class) => class.holds(ty),
            Pattern::Exact(expected) => ty == *expected,
            _ if !overloads.iter().all(|overload| overload.is_known()) => true,
            Pattern::Pointers(slot) => {
                let shape = overloads.get(*slot).and_then(|model| model.vector_shape());
                ty.is_vector() && ty.scalar().is_pointer() && ty.vector_shape() == shape
            }
            Pattern::Derived(..) | Pattern::Lanes(..) => self.resolve(overloads) == Some(ty),
        }
    }

    fn expectation(&self, overloads: &[Type]) -> String {
        self.resolve(overloads).map_or_else(|| self.spell(), |ty| format!("`{ty}`"))
    }

    fn spell(&self) -> String {
        match self {
            Pattern::Exact(ty) => ty.to_string(),
            Pattern::Unchecked => "exnref".to_owned(),
            Pattern::Any(class) => class.description().to_owned(),
            Pattern::Pointers(slot) => format!("a vector of one pointer per lane of T{slot}"),
            Pattern::Lanes(slot, inner) => format!("{} per lane of T{slot}", inner.spell()),
            Pattern::Derived(slot, derivation) => match derivation {
                Derivation::Same => format!("T{slot}"),
                Derivation::Wider => format!("T{slot} at twice the width"),
                Derivation::Narrower => format!("T{slot} at half the width"),
                Derivation::Element => format!("element of T{slot}"),
                Derivation::Split(parts) => format!("T{slot} with each lane split in {parts}"),
                Derivation::Bits => format!("T{slot} as integers"),
                Derivation::Part(parts) => format!("1/{parts} of the lanes of T{slot}"),
            },
        }
    }
}

fn exact_type(parts: &[&str]) -> Option<Type> {
    Some(match *parts {
        ["metadata"] => Type::METADATA,
        ["token"] => Type::TOKEN,
        ["x86_amx"] => Type::new(TypeKind::X86Amx),
        ["x86_mmx"] => Type::new(TypeKind::X86Mmx),
        ["svcount"] => {
            let name = Atom::new("aarch64.svcount");
            Type::new(TypeKind::Target { name, types: Box::default(), integers: Box::default() })
        }
        ["ptr", space] => Type::pointer(space.parse().ok()?),
        [shape, length, element] => {
            let (length, element) = (length.parse().ok()?, exact_type(&[element])?);
            Type::new(TypeKind::Vector { length, scalable: shape == "scalable", element })
        }
        [word] => match word.strip_prefix('i') {
            Some(bits) => Type::integer(bits.parse().ok()?),
            None => Type::float(word.parse().ok()?),
        },
        _ => return None,
    })
}

impl Derivation {
    fn apply(self, model: Type) -> Option<Type> {
        let scalar = model.scalar();
        let vector = |length, element| {
            Some(Type::new(TypeKind::Vector { length, scalable: model.vector_shape()?.1, element }))
        };
        let length = model.vector_shape().map(|(length, _)| length);
        match self {
            Derivation::Same => Some(model),
            Derivation::Element => length.map(|_| scalar),
            Derivation::Wider => {
                Some(model.with_scalar(Type::integer(scalar.integer_bits()?.checked_mul(2)?)))
            }
            Derivation::Narrower => Some(model.with_scalar(halved(scalar)?)),
            Derivation::Split(2) => vector(length?.checked_mul(2)?, halved(scalar)?),
            Derivation::Split(parts) => {
                vector(length?.checked_mul(parts)?, halved(halved(scalar)?)?)
            }
            Derivation::Part(parts) => {
                vector(length.filter(|length| length % parts == 0)? / parts, scalar)
            }
            Derivation::Bits => match scalar.kind() {
                TypeKind::Float(kind) => vector(length?, Type::integer(kind.bits())),
                _ => vector(length?, Type::integer(scalar.integer_bits()?)),
            },
        }
    }
}

fn halved(scalar: Type) -> Option<Type> {
    match scalar.kind() {
        TypeKind::Integer(bits @ 2..) => Some(Type::integer(bits / 2)),
        TypeKind::Float(FloatKind::Double) => Some(Type::float(FloatKind::Float)),
        TypeKind::Float(FloatKind::Float) => Some(Type::float(FloatKind::Half)),
        _ => None,
    }
}

/// A type as it is spelt in an intrinsic's name.
pub(super) fn mangle(ty: Type) -> String {
    let joined = |types: &[Type]| types.iter().map(|ty| mangle(*ty)).join("");
    match ty.kind() {
        TypeKind::Void => "isVoid".to_owned(),
        TypeKind::Metadata => "Metadata".to_owned(),
        TypeKind::X86Amx => "x86amx".to_owned(),
        TypeKind::X86Mmx => "x86mmx".to_owned(),
        TypeKind::Float(FloatKind::Bfloat) => "bf16".to_owned(),
        TypeKind::Float(FloatKind::PpcFp128) => "ppcf128".to_owned(),
        TypeKind::Float(kind) => format!("f{}", kind.bits()),
        TypeKind::Pointer { address_space } => format!("p{address_space}"),
        TypeKind::Array { length, element } => format!("a{length}{}", mangle(*element)),
        TypeKind::Vector { length, scalable, element } => {
            format!("{}v{length}{}", if *scalable { "nx" } else { "" }, mangle(*element))
        }
        TypeKind::Struct { name: Some(name), .. } | TypeKind::Opaque(name) => format!("s_{name}s"),
        TypeKind::Struct { fields, .. } => format!("sl_{}s", joined(fields)),
        TypeKind::Target { name, types, integers } => {
            let types = types.iter().map(|ty| format!("_{}", mangle(*ty)));
            let integers = integers.iter().map(|integer| format!("_{integer}"));
            format!("t{name}{}t", types.chain(integers).join(""))
        }
        _ => ty.to_string(),
    }
}
