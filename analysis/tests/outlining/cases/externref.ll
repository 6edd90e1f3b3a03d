; An `externref` cannot be a member of a returned struct.
target triple = "wasm32-unknown-unknown"

declare ptr addrspace(10) @lookup(i32)
declare void @show(ptr addrspace(10), i32)
declare i32 @measure(i32, ptr addrspace(10))

define void @draw(i32 %id) {
  %twice = shl i32 %id, 1
  %slot = xor i32 %twice, %id
  %node = call ptr addrspace(10) @lookup(i32 %slot)
  %next = add i32 %slot, %twice
  call void @show(ptr addrspace(10) %node, i32 %next)
  ret void
}

define void @probe(i32 %id) {
  %twice = shl i32 %id, 1
  %slot = xor i32 %twice, %id
  %node = call ptr addrspace(10) @lookup(i32 %slot)
  %next = add i32 %slot, %twice
  %n = call i32 @measure(i32 %next, ptr addrspace(10) %node)
  ret void
}
