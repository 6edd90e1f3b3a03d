//! Reading a value out of a constant global.

use dashu_int::IBig;

use super::{Constant, ConstantKind, Module, Qualifier, Type, TypeKind, Variable};
use crate::source::Name;

impl Module {
    /// A variable whose initializer is certainly the one that the program starts with.
    pub fn definitive_variable(&self, name: Name) -> Option<&Variable> {
        self.variable(name).filter(|variable| {
            variable.initializer.is_some()
                && !self.is_interposable(&variable.global)
                && variable.global.linkage != super::Linkage::Appending
                && variable.global.qualifier(Qualifier::ExternallyInitialized).is_none()
        })
    }

    /// What a load of `ty` gives at an offset into a constant, if a member of that type is there.
    pub fn read_constant(&self, name: Name, offset: i64, ty: Type) -> Option<Constant> {
        if !self.variable(name)?.is_constant {
            return None;
        }
        self.read_initializer(name, offset, ty)
    }

    /// The same of any variable, as it is when the program starts.
    pub fn read_initializer(&self, name: Name, offset: i64, ty: Type) -> Option<Constant> {
        let variable = self.definitive_variable(name)?;
        let mut constant = &variable.initializer.as_ref()?.value;
        let mut offset = u64::try_from(offset).ok()?;
        let layout = self.layout();
        loop {
            let (index, start) = match (&constant.kind, constant.ty.kind()) {
                _ if offset == 0 && constant.ty == ty => return Some(constant.clone()),
                _ if !self.has_exact_layout() => return None,
                (ConstantKind::Bytes(bytes), _) if ty == Type::I8 => {
                    return Some(Constant::integer(ty, *bytes.get(usize::try_from(offset).ok()?)?));
                }
                (ConstantKind::Zero, TypeKind::Array { element, .. }) => {
                    if offset >= layout.size(constant.ty)? {
                        return None;
                    }
                    return self.read_zero(
                        *element,
                        offset.checked_rem(layout.size(*element)?)?,
                        ty,
                    );
                }
                (ConstantKind::Zero, TypeKind::Struct { .. }) => {
                    return self.read_zero(constant.ty, offset, ty);
                }
                (ConstantKind::Aggregate(_), TypeKind::Array { element, .. }) => {
                    let size = layout.size(*element)?;
                    let index = offset.checked_div(size)?;
                    (usize::try_from(index).ok()?, index * size)
                }
                (ConstantKind::Aggregate(_), TypeKind::Struct { .. }) => {
                    let offsets = &layout.of_struct(constant.ty)?.offsets;
                    let index = offsets.partition_point(|start| *start <= offset).checked_sub(1)?;
                    (index, offsets[index])
                }
                _ => return None,
            };
            (constant, offset) = (constant.parts().get(index)?, offset - start);
        }
    }

    /// Zero, if an aggregate has an integer member of this type at an offset. Padding is undefined.
    fn read_zero(&self, mut outer: Type, mut offset: u64, ty: Type) -> Option<Constant> {
        let layout = self.layout();
        while outer != ty || offset != 0 {
            let (index, start) = match outer.kind() {
                TypeKind::Array { element, .. } => {
                    let size = layout.size(*element)?;
                    let index = offset.checked_div(size)?;
                    (index, index * size)
                }
                _ => {
                    let offsets = &layout.of_struct(outer)?.offsets;
                    let index = offsets.partition_point(|start| *start <= offset).checked_sub(1)?;
                    (index as u64, offsets[index])
                }
            };
            (outer, offset) = (outer.member(index)?, offset - start);
        }
        ty.is_integer().then(|| Constant::integer(ty, IBig::ZERO))
    }
}
