; Operand types, and the types that each opcode works on.

; ---
define void @f(i32 %x) {
  %y = add i64 %x, 1  ; type-mismatch [fix]: `%x` is `i32`, but `add` uses it as `i64`
  %z = mul i32 %y, %y
  ret void
}

; ---
define void @f(ptr %p) {
  %y = load i64, ptr %p
  %a = add i32 %y, 1  ; type-mismatch: `%y` is `i64`, but `add` uses it as `i32`
  %b = add i32 %y, 2
  ret void
}

; ---
define void @f(ptr %p) {
  %a = load { i32, i8 }, ptr %p
  store { i32, i16 } %a, ptr %p  ; type-mismatch: `%a` is `{ i32, i8 }`, but `store` uses it as `{ i32, i16 }` (field 1 is
  ret void
}

; ---
define void @f() {
  br label %next
next:
  %y = add i32 %next, 1  ; type-mismatch: `%next` is a block, but a value of type `i32` is expected
  ret void
}

; ---
define void @f(float %r) {
  %y = add float %r, %r  ; type-mismatch: `add` works on integers, not on `float`; use `fadd`
  ret void
}

; ---
define void @f(i32 %x) {
  %y = fcmp oeq i32 %x, %x  ; type-mismatch: `fcmp` works on floating-point values, not on `i32`; use `icmp`
  ret void
}

; ---
define i32 @f() {
  ret i64 0  ; type-mismatch [fix]: `@f` returns `i32`, but this `ret` gives `i64`
}

; ---
define void @f(i32 %x) {
  br i32 %x, label %next, label %next  ; type-mismatch: a branch condition must be `i1`, but it is `i32`
next:
  ret void
}

; ---
define void @f(i32 %x) {
  %y = zext i32 %x to i8  ; type-mismatch [fix]: `zext` cannot turn `i32` into `i8`: it makes an integer wider; use
  ret void
}

; ---
define void @f(ptr %p) {
  %y = bitcast ptr %p to i64  ; type-mismatch [fix]: `bitcast` cannot turn `ptr` into `i64`: it never converts between
  ret void
}

; ---
define void @f(<4 x i32> %v) {
  %y = sext <4 x i32> %v to <2 x i64>  ; type-mismatch: `sext` cannot turn `<4 x i32>` into `<2 x i64>`: both types must be
  ret void
}

; ---
define void @f(ptr %p) {
  %y = ptrtoaddr ptr %p to i32  ; type-mismatch: `ptrtoaddr` cannot turn `ptr` into `i32`: the result must be as wide as
  ret void
}

; ---
define void @f(ptr %p, <4 x i32> %v) {
  %y = bitcast <4 x i32> %v to i128
  %z = bitcast ptr %p to <1 x ptr>
  %a = ptrtoaddr ptr %p to i64
  ret void
}

; ---
define void @f(<4 x i32> %v) {
  %y = select <2 x i1> poison, <4 x i32> %v, <4 x i32> %v  ; type-mismatch: the condition of `select` must be `i1`, or a vector of `i1` as long as
  ret void
}

; ---
define void @f(i1 %c) {
  %y = select fast i1 %c, i32 1, i32 2  ; invalid-instruction: fast-math flags need a floating-point result, but this `select` gives
  ret void
}

; ---
define void @f(i32 %x) {
  switch i32 %x, label %next [ i32 1, label %next
  i32 1, label %next ]  ; invalid-instruction: this `switch` already has a case for 1
next:
  ret void
}

; ---
define void @f(ptr %p) {
  %q = getelementptr { i8, i8 }, ptr %p, i32 0, i32 2  ; invalid-instruction: `{ i8, i8 }` has 2 fields, so it has no field 2
  ret void
}

; ---
define void @f(ptr %p) {
  %q = getelementptr { i8, i8 }, ptr %p, i32 0, i64 1  ; invalid-instruction: an index into the struct `{ i8, i8 }` must be an `i32` constant
  ret void
}

; ---
define void @f(ptr %p) {
  %q = getelementptr i8, ptr %p, i32 0, i32 0  ; invalid-instruction: one index too many: those before it already reach `i8`, which has no
  ret void
}

; ---
define void @f(ptr %p, <4 x i32> %v) {
  %q = getelementptr { i8, [2 x i8] }, ptr %p, <4 x i32> %v, <4 x i32> splat (i32 1), i64 9
  ret void
}

; ---
define void @f(<4 x i32> %v) {
  %y = shufflevector <4 x i32> %v, <4 x i32> %v, <2 x i32> <i32 7, i32 8>  ; invalid-instruction: the mask picks lane 8, but the two vectors have only lanes 0 to 7
  ret void
}

; ---
define void @f(<4 x i32> %v) {
  %y = insertelement <4 x i32> %v, i8 0, i32 0  ; type-mismatch: `insertelement` on `<4 x i32>` needs `i32` here, not `i8`
  ret void
}

; ---
define void @f() {
  %y = extractvalue [2 x i8] poison, 2  ; invalid-instruction: `[2 x i8]` has no member 2
  ret void
}

; ---
define void @f() {
  %y = insertvalue { i8, ptr } poison, i8 0, 1  ; type-mismatch: the member is `ptr`, but the inserted value is `i8`
  ret void
}

; ---
%T = type opaque
define void @f() {
  %a = alloca [2 x %T]  ; invalid-type: `alloca` cannot reserve room for `[2 x %T]`: `%T` is opaque, so it has
  ret void
}

; ---
define void @f() {
  %a = alloca { <vscale x 1 x i8>, i8 }  ; invalid-type: `alloca` cannot reserve room for `{ <vscale x 1 x i8>, i8 }`: `{ <vscale
  ret void
}

; ---
define void @f() {
  %a = alloca { <vscale x 1 x i8>, <vscale x 1 x i8> }
  ret void
}

; ---
define void @f() {
  %a = alloca %T  ; invalid-type: `%T` is defined further down, but LLVM needs its definition here; move
  ret void
}
%T = type { i8 }

; ---
@g = external global %T
%T = type { i8 }

; ---
define void @f(ptr %p) {
  %y = load atomic i32, ptr %p release, align 4  ; invalid-atomic: `load` cannot be `release`: it writes nothing to release
  ret void
}

; ---
define void @f(ptr %p) {
  store atomic i32 0, ptr %p seq_cst  ; invalid-atomic: `store atomic` needs an explicit `align`
  ret void
}

; ---
define void @f(ptr %p) {
  %y = atomicrmw add ptr %p, i24 1 seq_cst  ; invalid-atomic: an atomic access covers 8, 16, 32, … bits, but `i24` has 24
  ret void
}

; ---
define void @f(ptr %p) {
  %y = atomicrmw fadd ptr %p, i32 1 seq_cst  ; type-mismatch: the value of this atomic `atomicrmw` must be a floating-point value or a
  ret void
}

; ---
define void @f(ptr %p) {
  %y = cmpxchg ptr %p, i32 0, i32 1 seq_cst acq_rel  ; invalid-atomic: a failed `cmpxchg` only reads, so its second ordering is `monotonic`,
  ret void
}

; ---
define void @f(ptr %p) {
  %y = cmpxchg ptr %p, i32 0, i32 1 monotonic seq_cst
  %z = load atomic <2 x float>, ptr %p acquire, align 8
  ret void
}

; ---
define void @f(i32 %x) {
  %y = add i32 %x, %x
  ret void
  uselistorder i32 %x, { 2, 1, 0 }  ; invalid-use-list-order: the value has 2 uses, but 3 indices are given
}
