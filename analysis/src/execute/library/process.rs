//! The rest of `<stdlib.h>`, and the runtime of C++: ending, sorting, numbers in text, and `rand`.

use super::scan::{integer_prefix, real_prefix};
use super::shim::{Call, Shim};
use super::sort::{Array, Reply};
use super::state::Static;
use super::string::is_space;
use crate::execute::stop::{Abort, Intent, Result, Stop};

pub(super) fn find(name: &str) -> Option<Shim> {
    Some(match name {
        "exit" => |call| Ok(Reply::Exit(call.signed(0)? as i32)),
        "_Exit" | "_exit" => |call| Err(Stop::Exit(call.signed(0)? as i32).into()),
        "abort" | "_ZSt9terminatev" | "__cxa_pure_virtual" | "__stack_chk_fail" => {
            |call| Err(Stop::Abort(Abort::Called(call.callee)).into())
        }
        "__assert_fail" | "__assert_rtn" => |call| {
            let condition = call.string(if call.name == "__assert_fail" { 0 } else { 3 })?;
            Err(Stop::Abort(Abort::Assertion(condition)).into())
        },
        "atexit" | "__cxa_atexit" => |call| {
            let handler = (call.pointer(0)?, call.arguments.get(1).cloned().into_iter().collect());
            call.world.memory.charge(128, 128)?;
            call.library.at_exit.push(handler);
            call.give(0)
        },
        "__cxa_guard_acquire" => |call| {
            let is_done = call.byte(call.pointer(0)?)? != 0;
            call.give((!is_done).into())
        },
        "__cxa_guard_release" => |call| {
            call.world.memory.write_raw(call.pointer(0)?, &[1])?;
            call.give(0)
        },
        "__errno_location" | "__error" => |call| {
            let errno = call.library.object(call.world, Static::Errno, &[0; 4])?;
            call.give_pointer(errno)
        },
        "ffs" | "ffsl" | "ffsll" => |call| match call.unsigned(0)? {
            0 => call.give(0),
            bits => call.give((bits.trailing_zeros() + 1).into()),
        },
        // The program has no environment.
        "getenv" => |call| call.give(0),
        "qsort" => |call| {
            let array = array(call, 0)?;
            if array.count < 2 || array.size == 0 {
                return call.give(0);
            }
            call.world.memory.check(
                array.start,
                array.size.saturating_mul(array.count as u64),
                1,
                Intent::Write,
            )?;
            array.sort(call.world)
        },
        "bsearch" => |call| {
            let key = call.pointer(0)?;
            array(call, 1)?.search(call.world, key)
        },
        "atoi" | "atol" | "atoll" | "strtol" | "strtoll" | "strtoul" | "strtoull" => |call| {
            let base = if call.name.starts_with("ato") { 10 } else { call.unsigned(2)? as u32 };
            let value = number(call, |text| integer_prefix(text, base))?;
            let width = call.result.integer_bits().unwrap_or(64).min(64);
            let limit = 1i128 << (width - 1);
            call.give(match call.name.starts_with("strtou") {
                true if value.abs() >= 2 * limit => -1,
                true => value as i64,
                false => value.clamp(-limit, limit - 1) as i64,
            })
        },
        "atof" | "strtod" | "strtof" | "strtold" => |call| {
            let value = number(call, real_prefix)?;
            call.give_float(value)
        },
        "srand" => |call| {
            seed(call, call.unsigned(0)? as u32);
            call.give(0)
        },
        "rand" => |call| {
            if call.library.random.is_empty() {
                seed(call, 1);
            }
            let number = next_random(call) >> 1;
            call.give(number.into())
        },
        _ => return None,
    })
}

fn array(call: &Call<'_, '_>, first: usize) -> Result<Array> {
    let (start, compare) = (call.pointer(first)?, call.pointer(first + 3)?);
    Ok(Array {
        start,
        count: call.unsigned(first + 1)? as usize,
        size: call.unsigned(first + 2)?,
        compare,
    })
}

/// The number at the start of the first argument. `strtol` and its kin also store where it ends.
fn number<T: Default>(
    call: &mut Call<'_, '_>,
    read: impl Fn(&[u8]) -> Option<(T, usize)>,
) -> Result<T> {
    let text = call.string(0)?;
    let start = text.iter().take_while(|byte| is_space(byte)).count();
    let (value, end) =
        read(&text[start..]).map(|(value, length)| (value, start + length)).unwrap_or_default();
    if call.name.starts_with("strto") && !call.pointer(1)?.is_null() {
        call.put_pointer(call.pointer(1)?, call.pointer(0)?.plus(end as u64))?;
    }
    Ok(value)
}

/// An additive generator with lags of 3 and 31, seeded so that it gives glibc's numbers.
fn seed(call: &mut Call<'_, '_>, seed: u32) {
    let next = |last: &i64| Some((16807 * last).rem_euclid(0x7fff_ffff));
    let first = std::iter::successors(Some(i64::from(seed.max(1) as i32)), next).take(31);
    let first: Vec<u32> = first.map(|number| number as u32).collect();
    call.library.random = [&first[..], &first[..3]].concat().into();
    (0..310).for_each(|_| _ = next_random(call));
}

fn next_random(call: &mut Call<'_, '_>) -> u32 {
    let numbers = &mut call.library.random;
    let number = numbers[3].wrapping_add(numbers[31]);
    numbers.pop_front();
    numbers.push_back(number);
    number
}
