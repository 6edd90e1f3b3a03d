//! Finds a function or a variable of the library by its name.

use super::shim::{Call, Shim};
use super::sort::Reply;
use super::state::{Library, Static};
use super::{heap, maths, process, stdio, string};
use crate::execute::object::{ObjectKind, Pointer};
use crate::execute::stop::Result;
use crate::execute::value::Held;
use crate::execute::world::World;
use crate::ir::Type;
use crate::source::Name;

/// The name without what the C libraries of Linux and macOS put before it.
fn standard_name(name: Name) -> &'static str {
    let prefixes = ["\\01_", "__isoc99_", "__isoc23_"];
    prefixes.iter().find_map(|prefix| name.as_str().strip_prefix(prefix)).unwrap_or(name.as_str())
}

fn find(name: &str) -> Option<Shim> {
    let subjects = [string::find, heap::find, stdio::find, process::find, maths::find];
    subjects.into_iter().find_map(|find| find(name))
}

impl Library {
    pub fn has(name: Name) -> bool {
        find(standard_name(name)).is_some()
    }

    /// `None` if there is no such function.
    pub fn call(
        &mut self,
        world: &mut World<'_>,
        callee: Name,
        arguments: &[Held],
        types: &[Type],
        result: Type,
    ) -> Result<Option<Reply>> {
        let name = standard_name(callee);
        let Some(shim) = find(name) else { return Ok(None) };
        shim(&mut Call { world, library: self, callee, name, arguments, types, result }).map(Some)
    }

    /// A new variable that holds one of the standard streams, if the name is that of one.
    pub fn variable(&mut self, world: &mut World<'_>, name: Name) -> Result<Option<Pointer>> {
        let stream = match name.as_str() {
            "stdin" | "__stdinp" => Static::Stdin,
            "stdout" | "__stdoutp" => Static::Stdout,
            "stderr" | "__stderrp" => Static::Stderr,
            _ => return Ok(None),
        };
        let stream = self.object(world, stream, &[0])?;
        let size = world.layout.size(Type::PTR).unwrap_or(8);
        let variable =
            world.memory.allocate(ObjectKind::Global(name), size, 16, Some(Type::PTR))?;
        world.store(variable, Type::PTR, 1, &world.pointer(stream, Type::PTR))?;
        Ok(Some(variable))
    }
}
