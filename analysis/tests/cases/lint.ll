; Valid IR that is almost surely wrong, each beside the nearest case that is not.

; ---
; With facts.
declare void @g(i64)
define void @f() {
  call void @g(i32 1)  ; call-mismatch: `@g` is `void (i64)`, but it is called as `void (i32)`; LLVM accepts
  ret void
}

; ---
; With facts.
declare i32 @printf(ptr, ...)
define void @f(ptr %p) {
  call i32 @printf(ptr %p, double 1.0)  ; call-mismatch [fix]: `@printf` is variadic, so its call must spell out the type `i32 (ptr,
  ret void
}

; ---
; With facts.
declare void @old(...)
define void @f(i32 %x) {
  call void (i32, ...) @old(i32 1)
  call void (i32, ...) @f(i32 1)
  ret void
}

; ---
; With facts.
define void @f() {
  %a = alloca i32
  store i64 0, ptr %a  ; out-of-bounds: this `store` touches 8 bytes at offset 0 of `%a`, which has only 4 bytes
  ret void
}

; ---
; With facts.
define void @f(i1 %c) {
  %a = alloca [4 x i32]
  br i1 %c, label %then, label %exit
then:
  %q = getelementptr [4 x i32], ptr %a, i32 0, i32 4
  store i32 0, ptr %q  ; out-of-bounds: this `store` touches 4 bytes at offset 16 of `%a`, which has only 16
  br label %exit
exit:
  ret void
}

; ---
; With facts.
@g = global i16 0
define i32 @f() {
  %y = load i32, ptr @g  ; out-of-bounds: this `load` touches 4 bytes at offset 0 of `@g`, which has only 2 bytes
  ret i32 %y
}

; ---
; With facts.
@g = weak global i16 0
define i32 @f() {
  %a = alloca i32, i32 2
  store i64 0, ptr %a
  %y = load i32, ptr @g
  ret i32 %y
}

; ---
; With facts.
define i32 @f() {
  %a = alloca i32
  %y = load i32, ptr %a  ; uninitialized-load: nothing has written `%a`, so this `load` gives an undefined value
  ret i32 %y
}

; ---
; With facts.
define void @f(i32 %x) {
  %a = alloca i32
  %y = load i32, ptr %a  ; uninitialized-load: nothing has yet written `%a`, so this `load` gives an undefined value
  store i32 %x, ptr %a
  ret void
}

; ---
; With facts.
define void @f(ptr %p) {
  %a = alloca i32
  call void %p(ptr %a)
  %y = load i32, ptr %a
  %bytes = alloca [8 x i8]
  %copy = load i64, ptr %bytes
  store i64 %copy, ptr %p
  ret void
}

; ---
; With facts.
define void @f(i1 %c) {
  br label %loop
loop:
  %a = alloca i32  ; alloca-in-loop [fix]: each trip round the loop `%loop` takes more stack, which is only freed
  br i1 %c, label %loop, label %exit
exit:
  ret void
}

; ---
; With facts.
define void @f(i1 %c) {
  br label %loop
loop:
  %top = call ptr @llvm.stacksave()
  %a = alloca i32
  call void @llvm.stackrestore(ptr %top)
  br i1 %c, label %loop, label %exit
exit:
  ret void
}

; ---
; With facts.
define void @f(ptr %p) {
  ret void
  store i32 0, ptr %p  ; after-terminator: this follows a terminator, so it starts the unnamed block `%1`, which
  ret void
}

; ---
; With facts.
define void @f() {
  br label %1
  ret void
}

; ---
; With facts.
define void @f(i1 %c, ptr %p) {
  %a = alloca [4 x i8]
  call void @llvm.memcpy.p0.p0.i64(ptr %a, ptr %p, i64 4, i1 false)
  call void @llvm.memcpy.p0.p0.i64(ptr %a, ptr %p, i64 5, i1 false)  ; out-of-bounds: this `memcpy` touches 5 bytes at offset 0 of `%a`
  %h = call ptr @malloc(i64 4)
  store i32 0, ptr %h
  store i64 0, ptr %h  ; out-of-bounds: this `store` touches 8 bytes at offset 0 of `%h`
  %own = call ptr @malloc(i64 4) nobuiltin
  store i64 0, ptr %own
  ret void
}
declare ptr @malloc(i64)

; ---
; With facts.
define void @f() {
  %a = alloca [8 x i8], align 2
  store i16 0, ptr %a, align 2
  store i32 0, ptr %a, align 4  ; misaligned-access [fix]: this `store` says `align 4`, but `%a` is only aligned to 2
  ret void
}

; ---
; With facts.
@g = global i64 0, align 8
define i16 @f() {
  %v = load i16, ptr getelementptr (i8, ptr @g, i64 2), align 4  ; misaligned-access [fix]: this `load` says `align 4`, but offset 2 of `@g`
  ret i16 %v
}

; ---
; With facts.
define void @f(ptr %p) {
  %q = getelementptr i8, ptr %p, i64 4
  call void @llvm.memcpy.p0.p0.i64(ptr %q, ptr %p, i64 4, i1 false)
  call void @llvm.memcpy.p0.p0.i64(ptr %p, ptr %p, i64 8, i1 false)
  call void @llvm.memcpy.p0.p0.i64(ptr %q, ptr %p, i64 5, i1 false)  ; memcpy-overlap [fix]: this copies 5 bytes between addresses that are only 4 apart
  ret void
}

; ---
; With facts.
declare void @g(ptr noalias, ptr)
declare void @reads(ptr noalias readonly, ptr readonly)
define void @f(ptr %p) {
  call void @reads(ptr %p, ptr %p)
  call void @g(ptr %p, ptr %p)  ; noalias-overlap: argument 1 is `noalias`, but argument 2 is the same pointer
  ret void
}

; ---
; With facts.
define ptr @f() {
  %a = alloca [2 x i32]
  %p = getelementptr i8, ptr %a, i64 4
  ret ptr %p  ; returned-alloca: this returns a pointer into `%a`
}
define ptr @either(i1 %c, ptr %p) {
  %a = alloca i32
  %q = select i1 %c, ptr %a, ptr %p
  ret ptr %q
}

; ---
; With facts.
declare void @g(ptr)
declare void @copies(ptr byval(i32))
define void @f(ptr %p) {
  %a = alloca i32
  tail call void @g(ptr %p)
  tail call void @copies(ptr byval(i32) %a)
  tail call void @g(ptr %a)  ; tail-call-alloca [fix]: `tail` promises that the callee uses no `alloca`
  ret void
}

; ---
; With facts.
declare void @g(ptr sret(i64), i8 zeroext)
define void @f(ptr %p) {
  call void @g(ptr sret(i64) %p, i8 0)
  call void @g(ptr %p, i8 zeroext 0)  ; abi-mismatch [fix]: argument 1 is plain here, but `sret(i64)` in `@g`
  call void @g(ptr sret(i64) %p, i8 zeroext 0)
  ret void
}

; ---
; With facts.
declare void @bare(ptr)
define void @defined(ptr %p) {
  ret void
}
define void @f(ptr %p) {
  call void @bare(ptr sret(i64) %p)
  call void @defined(ptr sret(i64) %p)  ; abi-mismatch [fix]: argument 1 is `sret(i64)` here, but plain in `@defined`
  ret void
}

; ---
; With facts.
declare zeroext i8 @g()
define i8 @f() {
  %v = call signext i8 @g()  ; abi-mismatch [fix]: the result is `signext` here, but `zeroext` in `@g`
  ret i8 %v
}

; ---
; With facts.
declare fastcc void @g()
define void @f() {
  call void @g()  ; undefined-behavior [fix]: this call uses
  ret void
}

; ---
; With facts.
define void @f(i8 %x, <2 x i8> %v) {
  %a = shl i8 %x, 7
  %b = shl i8 %x, 8  ; poison-result: this shifts `i8` by 8
  %n = or i8 %x, 8
  %c = lshr i8 1, %n  ; poison-result: this shifts `i8` by at least 8
  %d = extractelement <2 x i8> %v, i32 1
  %e = extractelement <2 x i8> %v, i32 2  ; poison-result: `<2 x i8>` has no lane 2
  %g = xor i8 undef, undef  ; poison-result: each `undef` is a value of its own
  %h = udiv <2 x i8> %v, <i8 1, i8 0>  ; undefined-behavior: this divides a lane by zero
  ret void
}

; ---
; With facts.
@k = constant i32 0
define void @f(ptr %p) {
  store i32 0, ptr undef  ; undefined-behavior: this `store` goes through `undef`
  store i32 0, ptr @f  ; undefined-behavior: this `store` writes to the code of `@f`
  store i32 0, ptr inttoptr (i64 -1 to ptr)  ; undefined-behavior: this `store` goes through the address -1
  store volatile i32 0, ptr inttoptr (i64 1 to ptr)
  call void @llvm.memset.p0.i64(ptr @k, i8 0, i64 4, i1 false)  ; undefined-behavior: this `memset` writes to the constant `@k`
  call void @llvm.memset.p0.i64(ptr null, i8 0, i64 0, i1 false)
  indirectbr ptr %p, []  ; undefined-behavior: this `indirectbr` has nowhere to go
}

; ---
; With facts.
@s = constant [12 x i8] c"%*d%% %f%s\0A\00"
declare i32 @printf(ptr, ...)
define void @f(float %x, ptr %p) {
  call i32 (ptr, ...) @printf(ptr @s, i32 1, i32 2, double 3.0, ptr %p)
  call i32 (ptr, ...) @printf(ptr @s, i32 1, i32 2, float %x, ptr %p)  ; format-mismatch [fix]: `%f` takes `double`, but this is `float`
  ret void
}

; ---
; With facts.
@s = constant [3 x i8] c"%d\00"
declare i32 @printf(ptr, ...)
define void @f() {
  call i32 (ptr, ...) @printf(ptr @s)  ; format-mismatch: the format takes 1 value and the call passes 0
  call i32 (ptr, ...) @printf(ptr @s, i64 1)  ; format-mismatch: `%d` takes `i32`, but this is `i64`
  call i32 (ptr, ...) @printf(ptr @s, i64 1) nobuiltin
  ret void
}

; ---
; With facts.
declare void @free(ptr)
define i32 @f(ptr %p, ptr %q, i1 %c) {
  call void @free(ptr %p)
  %field = getelementptr i8, ptr %p, i64 4
  %v = load i32, ptr %field  ; use-after-free: this uses memory that has been freed
  br i1 %c, label %then, label %exit
then:
  call void @free(ptr %q)
  ret i32 %v
exit:
  %w = load i32, ptr %q
  ret i32 %w
}

; ---
; With facts.
declare void @free(ptr)
define void @f(ptr %p) {
  call void @free(ptr %p)
  call void @free(ptr %p)  ; double-free [fix]: this pointer has been freed already
  ret void
}

; ---
; With facts.
declare void @free(ptr)
declare ptr @malloc(i64)
declare ptr @_Znwm(i64)
define void @f() {
  %a = alloca i32
  call void @free(ptr %a)  ; invalid-free: this frees `%a`, which is on the stack
  %m = call ptr @malloc(i64 8)
  %middle = getelementptr i8, ptr %m, i64 4
  call void @free(ptr %middle)  ; invalid-free: this frees offset 4 of `%m`
  %n = call ptr @_Znwm(i64 8)
  call void @free(ptr %n)  ; invalid-free: `%n` comes from `@_Znwm`
  ret void
}

; ---
; With facts.
define i32 @f() {
  %a = alloca i32
  call void @llvm.lifetime.end.p0(ptr %a)
  call void @llvm.lifetime.start.p0(ptr %a)
  store i32 1, ptr %a
  call void @llvm.lifetime.end.p0(ptr %a)
  %v = load i32, ptr %a  ; use-after-lifetime [fix]: the lifetime of `%a` has ended
  ret i32 %v
}

; ---
; With facts.
define i32 @f(i32 %n) {
  %less = sub i32 %n, 1
  %r = call i32 @f(i32 %less)  ; infinite-recursion: every path through `@f` calls it again
  ret i32 %r
}
declare void @may_exit()
define void @serve() {
  call void @may_exit()
  call void @serve()
  ret void
}

; ---
; With facts.
define i32 @f(i1 %c) {
entry:
  %x = alloca i32
  br i1 %c, label %then, label %exit
then:
  store i32 1, ptr %x
  br label %exit
exit:
  %v = load i32, ptr %x  ; uninitialized-load [fix]: when `%entry` branches to `%exit`, nothing has written `%x`
  ret i32 %v
}

; ---
; With facts.
define i32 @correlated(i1 %c) {
  %x = alloca i32
  br i1 %c, label %then, label %middle
then:
  store i32 1, ptr %x
  br label %middle
middle:
  br i1 %c, label %use, label %exit
use:
  %v = load i32, ptr %x
  ret i32 %v
exit:
  ret i32 0
}

; ---
; With facts.
define i32 @f() {
  %s = alloca { i32, i32 }
  store i32 1, ptr %s
  %p = getelementptr i8, ptr %s, i64 4
  %a = load i32, ptr %s
  %b = load i32, ptr %p  ; uninitialized-load [fix]: nothing has written bytes 4 to 7 of `%s`
  %r = add i32 %a, %b
  ret i32 %r
}
