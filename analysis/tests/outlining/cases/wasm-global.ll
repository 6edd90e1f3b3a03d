; A WebAssembly global has a name and no address.
target triple = "wasm32-unknown-unknown"

@hits = addrspace(1) global i32 0
@misses = addrspace(1) global i32 0

define i32 @add_hits(i32 %by) {
  %old = load i32, ptr addrspace(1) @hits
  %sum = add i32 %old, %by
  %new = and i32 %sum, 65535
  store i32 %new, ptr addrspace(1) @hits
  ret i32 %new
}

define i32 @add_misses(i32 %by) {
  %old = load i32, ptr addrspace(1) @misses
  %sum = add i32 %old, %by
  %new = and i32 %sum, 65535
  store i32 %new, ptr addrspace(1) @misses
  ret i32 %new
}
