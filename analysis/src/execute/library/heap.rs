//! Allocation, as C, C++ and Rust ask for it. It fails only if a size overflows: a run past its limit stops instead.

use super::shim::{Call, Shim};
use super::sort::Reply;
use crate::execute::object::{Allocator, ObjectKind, Pointer};
use crate::execute::stop::{Limit, Result};

const MALLOC_ALIGN: u64 = 16;

pub(super) fn find(name: &str) -> Option<Shim> {
    use Allocator::{Malloc, New, NewArray};
    // rustc mangles the names of its allocator's functions, but keeps them at the end.
    let name = name.find("__rust_").map_or(name, |start| &name[start..]);
    Some(match name {
        "malloc" => |call| call.give_new(Malloc, call.unsigned(0)?, 1),
        "aligned_alloc" => |call| call.give_new(Malloc, call.unsigned(1)?, call.unsigned(0)?),
        "__rust_alloc" => |call| call.give_new(Malloc, call.unsigned(0)?, call.unsigned(1)?),
        "calloc" => |call| match call.unsigned(0)?.checked_mul(call.unsigned(1)?) {
            Some(size) => zeroed(call, size, 1),
            None => call.give_pointer(Pointer::NULL),
        },
        "__rust_alloc_zeroed" => |call| zeroed(call, call.unsigned(0)?, call.unsigned(1)?),
        "realloc" => |call| reallocate(call, call.unsigned(1)?, 1),
        "__rust_realloc" => |call| reallocate(call, call.unsigned(3)?, call.unsigned(2)?),
        "posix_memalign" => |call| {
            let pointer = call.allocate(Malloc, call.unsigned(2)?, call.unsigned(1)?)?;
            call.put_pointer(call.pointer(0)?, pointer)?;
            call.give(0)
        },
        "free" | "__rust_dealloc" => |call| free(call, Malloc),
        "__rust_no_alloc_shim_is_unstable_v2" => |call| call.give(0),
        _ if is_operator(name, "_Znw") => |call| new(call, New),
        _ if is_operator(name, "_Zna") => |call| new(call, NewArray),
        _ if is_operator(name, "_ZdlPv") => |call| free(call, New),
        _ if is_operator(name, "_ZdaPv") => |call| free(call, NewArray),
        _ => return None,
    })
}

/// Whether it is a form of `new` or `delete` that takes at most a size, an alignment and `nothrow`.
fn is_operator(name: &str, stem: &str) -> bool {
    let Some(parameters) = name.strip_prefix(stem) else { return false };
    let parameters =
        parameters.trim_end_matches("RKSt9nothrow_t").trim_end_matches("St11align_val_t");
    matches!(parameters, "" | "m" | "j" | "y")
}

impl Call<'_, '_> {
    pub fn allocate(&mut self, by: Allocator, size: u64, align: u64) -> Result<Pointer> {
        if align > 1 << 32 {
            return Err(Limit::Addresses.into());
        }
        let (kind, align) =
            (ObjectKind::Heap(self.world.at, by), align.next_power_of_two().max(MALLOC_ALIGN));
        let pointer = self.world.memory.allocate(kind, size, align, None)?;
        self.world.work(size);
        Ok(pointer)
    }

    fn give_new(&mut self, by: Allocator, size: u64, align: u64) -> Result<Reply> {
        let pointer = self.allocate(by, size, align)?;
        self.give_pointer(pointer)
    }
}

fn new(call: &mut Call<'_, '_>, by: Allocator) -> Result<Reply> {
    let align = if call.name.contains("align_val_t") { call.unsigned(1)? } else { 1 };
    call.give_new(by, call.unsigned(0)?, align)
}

fn zeroed(call: &mut Call<'_, '_>, size: u64, align: u64) -> Result<Reply> {
    let pointer = call.allocate(Allocator::Malloc, size, align)?;
    call.world.memory.fill(pointer, size, 0)?;
    call.give_pointer(pointer)
}

fn reallocate(call: &mut Call<'_, '_>, size: u64, align: u64) -> Result<Reply> {
    let old = call.pointer(0)?;
    if old.is_null() {
        return call.give_new(Allocator::Malloc, size, align);
    }
    let object = call.world.memory.allocation(old, Allocator::Malloc)?;
    let new = call.allocate(Allocator::Malloc, size, align)?;
    call.world.memory.copy(new, old, size.min(object.size))?;
    call.world.memory.release(object.id, call.world.at);
    call.give_pointer(new)
}

fn free(call: &mut Call<'_, '_>, by: Allocator) -> Result<Reply> {
    let pointer = call.pointer(0)?;
    if !pointer.is_null() {
        let object = call.world.memory.allocation(pointer, by)?;
        call.world.memory.release(object.id, call.world.at);
    }
    call.give(0)
}
