; Arguments, `musttail`, bundles and inline assembly.

; ---
define void @f(ptr %p, i32 %x) {
  %y = call i32 (ptr, ...) @missing(ptr %p, i32 %x)  ; undefined-name [fix]: this module has no function or variable `@missing`
  ret void
}

; ---
define void @count() {
  call void @cuont()  ; undefined-name [fix]: this module has no function or variable `@cuont`; did you mean `@count`?
  ret void
}

; ---
define void @f(ptr %p) {
  call void (i64, ...) %p(i32 1)  ; type-mismatch [fix]: the call's type has `i64` here, but the argument is `i32`
  ret void
}

; ---
define void @f(ptr %p) {
  call void (i32, i32) %p(i32 1)  ; invalid-call: `void (i32, i32)` takes 2 arguments, but is given 1
  ret void
}

; ---
define void @f(ptr %p) {
  call amdgpu_kernel void %p()  ; invalid-call: a function of the convention `amdgpu_kernel` is launched, never called
  ret void
}

; ---
define void @f(ptr %p) {
  call void %p(token none)  ; invalid-call: only an intrinsic can take `token`
  ret void
}

; ---
define void @f(i32 %x) {
  musttail call void @f(i32 %x)  ; invalid-call: `ret` must follow a `musttail` call directly
  %y = add i32 %x, 1
  ret void
}

; ---
define void @f(ptr %p) {
  musttail call void %p(ptr inreg %p)  ; invalid-call: with `musttail`, argument 0 and the caller's parameter must agree on
  ret void
}

; ---
define tailcc void @f(ptr %p) {
  musttail call tailcc void %p(i8 1, i8 2)
  ret void
}

; ---
define void @f(ptr %p) {
  call void %p() [ "deopt"(), "deopt"() ]  ; invalid-call: a call can have only one `"deopt"` bundle
  ret void
}

; ---
define void @f(ptr %p, i32 %x) {
  call void %p() [ "kcfi"(i32 %x) ]  ; invalid-call: a `"kcfi"` bundle holds one `i32` constant
  ret void
}

; ---
define void @f(ptr %p, i32 %x) {
  call void %p() [ "mine"(), "mine"(i32 %x) ]
  ret void
}

; ---
define void @f(ptr %p) {
  %slot = alloca swifterror ptr
  store ptr %slot, ptr %p  ; invalid-instruction: `%slot` is `swifterror`: it can only be loaded from, stored to, or
  ret void
}

; ---
define void @f(i32 %x) {
  call void asm "", "r,r"(i32 %x)  ; invalid-inline-asm: the constraints ask for 2 arguments, but the call has 1
  ret void
}

; ---
define void @f(i32 %x) {
  %y = call i32 asm "", "r,=r"(i32 %x)  ; invalid-inline-asm: `=r` is out of order: outputs come first, and clobbers last
  ret void
}

; ---
define void @f(ptr %p) {
  call void asm "", "=*m"(ptr %p)  ; invalid-inline-asm: the constraint `=*m` is indirect, so its argument needs `elementtype(…)`
  ret void
}

; ---
define void @f(i32 %x) {
  call void asm "", "0"(i32 %x)  ; invalid-inline-asm: the constraint `0` is malformed: a number ties an input to the output of
  ret void
}

; ---
define void @f() {
  callbr void asm "", ""() to label %next [label %next]  ; invalid-inline-asm: this `callbr` has 1 indirect target, but 0 `!i` constraints
next:
  ret void
}

; ---
define void @f(ptr %p, i32 %x) {
  %y = callbr i32 asm "", "=&r,=*m,0,!i,~{memory}"(ptr elementtype(i8) %p, i32 %x) to label %next [label %next]
next:
  ret void
}
