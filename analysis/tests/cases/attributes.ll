; Attributes by position, type and company.

; ---
declare void @f(i32 nonnull)  ; invalid-attribute [fix]: `nonnull` is for pointers, not for `i32`

; ---
declare void @f(i32 nounwind)  ; invalid-attribute: `nounwind` belongs on a function, not on a parameter

; ---
declare void @f(i8 signext zeroext)  ; invalid-attribute: `zeroext` cannot stand together with `signext`

; ---
declare void @f(i8 range(i32 0, 2))  ; invalid-attribute: `range` is for values of its bounds' type, `i32`, not for `i8`

; ---
declare void @f(ptr nest, ptr nest)  ; invalid-attribute: only one parameter can be `nest`

; ---
declare i32 @f(ptr sret(i8))  ; invalid-attribute: a function that returns through `sret` must be `void`, not `i32`

; ---
declare i32 @f(i64 returned)  ; invalid-attribute: `returned` says that this `i64` is the result, but the result is `i32`

; ---
declare void @f(ptr initializes((4, 8), (0, 2)))  ; invalid-attribute: the ranges of `initializes` must rise, and be neither empty nor touching

; ---
declare void @f(ptr writable) memory(read)  ; invalid-attribute: `writable` contradicts `memory(read)`, which forbids writing through

; ---
declare void @f() #0  ; invalid-attribute: `optnone` needs `noinline` too
declare void @g() #0
attributes #0 = { optnone }

; ---
declare ptr @f(ptr) allocsize(0)  ; invalid-attribute: `allocsize` names parameter 0, which is `ptr` and not an integer

; ---
declare void @f() vscale_range(4, 2)  ; invalid-attribute: the greatest `vscale` must be a power of two from 4 up, or 0 for no

; ---
declare void @f() "frame-pointer"="some"  ; invalid-attribute: `"frame-pointer"` takes one of `all`, `non-leaf`, `non-leaf-no-reserve`,

; ---
attributes #0 = { nonnull }  ; invalid-attribute: `nonnull` belongs on a parameter or a result, not on a function

; ---
define void @f(ptr %p) {
  call void %p() speculatable  ; invalid-attribute: a call can be `speculatable` only if its callee is
  ret void
}

; ---
declare void @f(ptr sret(i8) inreg, <2 x ptr> align 4, [2 x float] nofpclass(nan)) noinline optnone "mine"="any"
