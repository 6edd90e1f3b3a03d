; Intrinsics, and the old forms that LLVM upgrades.

; ---
define void @f(i32 %x) {
  %y = call i32 @llvm.ctpopp.i32(i32 %x)  ; undefined-name [fix]: LLVM 22 has no intrinsic `@llvm.ctpopp.i32`; did you mean
  ret void
}

; ---
define void @f(i32 %x) {
  %y = call i32 @llvm.smax.i32(i32 %x, i64 1)  ; invalid-intrinsic: `llvm.smax` takes `i32` here, not `i64`; its signature is `T0
  ret void
}

; ---
define void @f(i32 %x, i1 %c) {
  %y = call i32 @llvm.abs.i32(i32 %x, i1 %c)  ; invalid-intrinsic: this argument is `immarg`, so it must be a literal, not `%c`
  ret void
}

; ---
declare i32 @llvm.ctpop.i32(i32)
define void @f(<2 x i8> %v) {
  %y = call <2 x i8> @llvm.ctpop.i32(<2 x i8> %v)  ; invalid-intrinsic [fix]: `@llvm.ctpop.i32` is declared as `i32 (i32)`, but called as `<2 x i8>
  ret void
}

; ---
define void @f(ptr %p) {
  store ptr @llvm.trap, ptr %p  ; invalid-intrinsic: `@llvm.trap` is an intrinsic: it can be called, but has no address
  ret void
}

; ---
define void @llvm.mine() {  ; invalid-intrinsic: names that start with `llvm.` are for intrinsics, which have no body
  ret void
}

; ---
define void @f(ptr %p) {
  call void @llvm.lifetime.start.p0(ptr %p)  ; invalid-intrinsic: this argument of `llvm.lifetime.start` must be an `alloca` itself, or
  ret void
}

; ---
define void @f(ptr %p) {
  call void @llvm.va_start.p0(ptr %p)  ; invalid-intrinsic: `llvm.va_start` needs a function whose parameters end in `...`
  ret void
}

; ---
define void @f() {
  %y = call i8 @llvm.bswap.i8(i8 1)  ; invalid-intrinsic: `llvm.bswap` needs an even number of bytes
  ret void
}

; ---
define void @f(<4 x i32> %v) {
  %y = call <2 x i32> @llvm.vector.extract(<4 x i32> %v, i64 4)  ; invalid-intrinsic: this argument of `llvm.vector.extract` must be small enough for `<2 x
  ret void
}

; ---
define void @f(ptr %p) {
  call void @llvm.assume(i1 true) [ "align"(ptr %p) ]  ; invalid-intrinsic: the assumption `"align"` takes a pointer, an alignment and perhaps an
  ret void
}

; ---
define void @f(float %r) {
  %y = call float @llvm.experimental.constrained.sqrt(float %r, metadata !"up", metadata !"fpexcept.strict")  ; invalid-intrinsic: this argument of `llvm.experimental.constrained.sqrt` must be one of
  ret void
}

; ---
define void @f(ptr %p) {
  %y = call ptr @llvm.gcread(ptr %p, ptr %p)  ; invalid-intrinsic: `llvm.gcread` needs a function that names its collector with `gc "…"`
  ret void
}

; ---
define void @f() {
  call void @llvm.nvvm.setmaxnreg.inc.sync.aligned.u32(i32 30)  ; invalid-intrinsic: this argument of `llvm.nvvm.setmaxnreg.inc.sync.aligned.u32` must be a
  ret void
}

; ---
define void @f(ptr %p) {
  %y = call i1 @llvm.coro.end(ptr %p, i1 false, token none)  ; removed-syntax: LLVM 22 removed this form of `llvm.coro.end`; now it returns `void`,
  ret void
}

; ---
define void @f(ptr %p, i32 %x, <4 x i32> %v) {
  %a = call i32 @llvm.ctlz.i32(i32 %x)
  %b = call i32 @llvm.ctpop.i64(i32 %x)
  call void @llvm.lifetime.start.p0(i64 4, ptr %p)
  %d = call <4 x i32> @llvm.x86.sse41.pmaxsd(<4 x i32> %v, <4 x i32> %v)
  %e = call <4 x i32> @llvm.masked.load(ptr %p, i32 4, <4 x i1> poison, <4 x i32> %v)
  ret void
}

; ---
declare i32 @llvm.ctpop.i32(i64)
declare token @llvm.mine(metadata)
; ---
declare amdgpu_cs_chain void @callee()

define amdgpu_cs_chain void @f() {
  call void (ptr, i64, i32, i32, i32, ...) @llvm.amdgcn.cs.chain.p0.i64.i32.i32(ptr @callee, i64 -1, i32 inreg 1, i32 2, i32 0)
  call void @llvm.dbg.value(metadata i32 0, metadata !{}, metadata !DIExpression())
  unreachable
}
; ---
define void @f() {
  call void @llvm.lifetime.start.p0(i64 4, ptr %b)  ; not-dominated: `%b`
  %a = alloca i32
  %b = bitcast ptr %a to ptr
  ret void
}
; ---
define void @f() {
  %a = call i32 @llvm.pdep.i32(i32 1, i32 2)  ; newer-syntax: `@llvm.pdep.i32` needs LLVM 23
  ret void
}
