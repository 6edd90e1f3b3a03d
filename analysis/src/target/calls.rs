//! What a call can do on each target. Each rule lists what is known to work.

use super::row::{Isa, Target};
use crate::ir::{
    CallingConvention, Constant, FloatKind, Function, Metadata, Module, Type, TypeKind,
};

/// WebAssembly's `externref` and `funcref`, which live only in locals and tables.
const WASM_REFERENCES: [u32; 2] = [10, 20];

impl Target {
    /// Whether a value of this type can be an argument, or the one result.
    pub fn can_pass(self, ty: Type) -> bool {
        match *ty.kind() {
            TypeKind::Integer(bits) | TypeKind::Byte(bits) => match self.isa {
                Isa::Bpf | Isa::Generic => bits <= 64,
                _ => true,
            },
            TypeKind::Float(kind) => self.can_pass_float(kind),
            TypeKind::Pointer { address_space } => self.can_pass_pointer(address_space),
            TypeKind::Vector { scalable: true, length, element } => {
                self.can_pass_scalable(length.into(), element)
            }
            TypeKind::Vector { element, .. } => {
                // A vector of `i1` is a mask or an accumulator, in registers that no call passes.
                !matches!(self.isa, Isa::Bpf | Isa::Generic)
                    && !self.lacks_vector_registers
                    && element != Type::I1
                    && self.can_pass_as_member(element)
            }
            TypeKind::Array { element, .. } => {
                self.has_aggregates() && self.can_pass_as_member(element)
            }
            TypeKind::Struct { ref fields, .. } => {
                self.has_aggregates() && fields.iter().all(|&field| self.can_pass_as_member(field))
            }
            _ => false,
        }
    }

    fn has_aggregates(self) -> bool {
        !matches!(self.isa, Isa::Bpf | Isa::Generic)
    }

    fn can_pass_as_member(self, ty: Type) -> bool {
        const DEEPEST: u32 = 4;
        let is_reference = self.isa == Isa::WebAssembly
            && ty.address_space().is_some_and(|space| WASM_REFERENCES.contains(&space));
        !is_reference && !ty.is_scalable() && ty.depth() <= DEEPEST && self.can_pass(ty)
    }

    /// One that no register holds may compile only as part of a pattern, such as a widened difference.
    fn can_pass_scalable(self, length: u64, element: Type) -> bool {
        let widest = match self.isa {
            Isa::AArch64 | Isa::Unstated => 128,
            Isa::RiscV { .. } => 512,
            _ => return false,
        };
        let bits = match *element.kind() {
            TypeKind::Integer(bits) => bits,
            TypeKind::Float(kind) => kind.bits(),
            _ => return false,
        };
        matches!(bits, 8 | 16 | 32 | 64)
            && matches!(length, 2 | 4 | 8 | 16 | 32 | 64)
            && length * u64::from(bits) <= widest
    }

    fn can_pass_float(self, kind: FloatKind) -> bool {
        match kind {
            _ if self.lacks_vector_registers || self.isa == Isa::Bpf => false,
            FloatKind::Float | FloatKind::Double => true,
            FloatKind::Half => self.isa != Isa::Generic,
            FloatKind::Fp128 => !matches!(self.isa, Isa::Generic | Isa::Nvptx | Isa::Amdgpu),
            FloatKind::Bfloat => matches!(
                self.isa,
                Isa::X86_64 | Isa::AArch64 | Isa::Nvptx | Isa::Amdgpu | Isa::Unstated
            ),
            FloatKind::X86Fp80 => matches!(self.isa, Isa::X86_64 | Isa::Unstated),
            FloatKind::PpcFp128 => false,
        }
    }

    fn can_pass_pointer(self, space: u32) -> bool {
        match self.isa {
            Isa::X86_64 | Isa::AArch64 | Isa::Unstated => true,
            // Generic, global, shared, constant and private memory.
            Isa::Nvptx | Isa::Amdgpu => matches!(space, 0 | 1 | 3 | 4 | 5),
            // Address space 1 holds globals and tables, which have names and no addresses.
            Isa::WebAssembly => space == 0 || WASM_REFERENCES.contains(&space),
            Isa::Arm | Isa::Thumb1 | Isa::Thumb2 | Isa::RiscV { .. } | Isa::Bpf | Isa::Generic => {
                space == 0
            }
        }
    }

    pub fn can_take(self, parameters: &[Type]) -> bool {
        let fits = self.isa != Isa::Bpf || parameters.len() <= 5;
        fits && parameters.iter().all(|&ty| self.can_pass(ty))
    }

    /// Several results are returned as a struct.
    pub fn can_return(self, results: &[Type]) -> bool {
        match results {
            [] => true,
            [only] => self.can_pass(*only),
            _ => self.has_aggregates() && results.iter().all(|&ty| self.can_pass_as_member(ty)),
        }
    }

    /// Whether a direct call may become one through a parameter. BPF's loader refuses such a call,
    /// and a GPU needs to know every callee to size a kernel's stack and registers.
    pub fn calls_through_pointers(self) -> bool {
        !matches!(self.isa, Isa::Bpf | Isa::Nvptx | Isa::Amdgpu | Isa::Generic)
    }

    /// Whether there is a run-time library, to copy or divide by an amount that is not a constant.
    pub fn has_library(self) -> bool {
        !matches!(self.isa, Isa::Bpf | Isa::Nvptx | Isa::Amdgpu | Isa::Generic)
    }

    /// Whether a function of this convention can call an ordinary one. A shader cannot.
    pub fn can_call_from(self, convention: CallingConvention) -> bool {
        let is_shader =
            convention.word().is_some_and(|it| it.starts_with("amdgpu_") && it != "amdgpu_kernel");
        !is_shader
    }
}

/// Whether a function is launched by a driver, and so may not be called.
pub fn is_kernel(module: &Module, function: &Function) -> bool {
    let has_convention = function.convention.word().is_some_and(|word| word.ends_with("_kernel"));
    let attributes = module.attributes(&function.attributes);
    let has_attribute = ["kernel", "hlsl.shader"].iter().any(|key| attributes.text(key).is_some());
    let is_named = |operand: &Metadata| {
        let mut parts = operand.as_constant().into_iter().flat_map(Constant::descendants);
        parts.any(|part| part.as_global() == Some(function.global.name))
    };
    let lists = ["nvvm.annotations", "opencl.kernels"].into_iter();
    let mut annotations =
        lists.flat_map(|list| module.named_metadata(list)).filter_map(|it| module.node(&it.value));
    has_convention
        || has_attribute
        || annotations.any(|node| node.operands().next().is_some_and(is_named))
}
