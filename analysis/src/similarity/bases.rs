//! Addresses that are the same distance from one base in every region, such as the fields of a
//! structure or the registers of a device. The base is passed, and the new function adds the offsets.

use itertools::Itertools;
use rustc_hash::{FxHashMap, FxHashSet};

use super::sequence::Host;
use crate::domains::{constant_address, constant_offset};
use crate::ir::{Detail, Opcode, Operand, Type, Value};
use crate::source::Name;

/// Plain addresses that are further apart than this are not taken to be one device's.
const WINDOW: i64 = 1024;

/// One input of a group: its operand in each region.
pub(super) type Column = Vec<Operand>;

/// Columns of constant addresses that can be reached from one parameter.
#[derive(PartialEq, Eq, Hash)]
struct Family {
    ty: Type,
    window: i64,
    /// For each region, the global and how far the offset is from that in the first region.
    distances: Vec<(Option<Name>, i64)>,
}

/// For each column, what to pass for it and how many bytes past that it points.
pub(super) fn rebase(hosts: &[Host<'_>], columns: &[Column]) -> Vec<(Column, i64)> {
    // An offset is a size, which only a stated layout vouches for.
    if !hosts[0].module.states_layout() {
        return columns.iter().map(|column| (column.clone(), 0)).collect();
    }
    let places = columns.iter().map(|column| place_of(hosts, column)).collect_vec();
    // Offsets are cheapest when they are positive, so the lowest address is the one that is passed.
    let mut lowest: FxHashMap<&Family, (i64, usize)> = FxHashMap::default();
    for (index, place) in places.iter().enumerate() {
        let Some((family, offset)) = place else { continue };
        let base = lowest.entry(family).or_insert((*offset, index));
        *base = (*base).min((*offset, index));
    }
    let values = columns.iter().flat_map(|column| column.iter().map(|it| it.value).enumerate());
    let passed: FxHashSet<(usize, Value)> = values.collect();
    let rebased = columns.iter().zip(&places).map(|(column, place)| match place {
        Some((family, offset)) => {
            let (start, base) = lowest[family];
            (columns[base].clone(), offset.wrapping_sub(start))
        }
        None => field_of(hosts, column, &passed).unwrap_or_else(|| (column.clone(), 0)),
    });
    rebased.collect()
}

/// The family of a column of constant addresses that differ, and its offset in the first region.
fn place_of(hosts: &[Host<'_>], column: &Column) -> Option<(Family, i64)> {
    let address = |(operand, host): (&Operand, &Host<'_>)| {
        constant_address(host.module, host.body.constant(operand.value)?)
    };
    let addresses: Vec<_> = column.iter().zip(hosts).map(address).collect::<Option<_>>()?;
    if addresses.iter().all_equal() {
        return None;
    }
    let (global, first) = addresses[0];
    let distances = addresses.iter().map(|(global, offset)| (*global, offset.wrapping_sub(first)));
    let window = if global.is_some() { 0 } else { first.div_euclid(WINDOW) };
    Some((Family { ty: column[0].ty, window, distances: distances.collect() }, first))
}

/// The bases of a column of `getelementptr`s that all add one constant, and that constant. Machine
/// code folds it into each access, so such an address is in no register that a call could pass.
///
/// Another group may take a base's instruction away without returning its value. So a base must be
/// one that never moves, or among the values that its region `passed` anyway.
fn field_of(
    hosts: &[Host<'_>],
    column: &Column,
    passed: &FxHashSet<(usize, Value)>,
) -> Option<(Column, i64)> {
    let field = |(region, (operand, host)): (usize, (&Operand, &Host<'_>))| {
        let gep = host.body.definition(operand.value)?;
        let bytes = constant_offset(host.module, host.body, gep)?;
        let Detail::GetElementPtr { element } = gep.detail else { return None };
        let base = gep.operands[0];
        let stays = host.body.definition(base.value).is_none_or(|it| it.opcode == Opcode::Alloca);
        let is_at_hand = base.value.is_local() && (stays || passed.contains(&(region, base.value)));
        if !is_at_hand || base.ty != operand.ty || !base.ty.is_pointer() {
            return None;
        }
        Some((base, (bytes, element)))
    };
    let fields: Vec<_> = column.iter().zip(hosts).enumerate().map(field).collect::<Option<_>>()?;
    // With typed pointers, the element type is what gives the bases one type.
    let (bytes, _) = fields.iter().map(|(_, step)| *step).all_equal_value().ok()?;
    Some((fields.into_iter().map(|(base, _)| base).collect(), bytes))
}
