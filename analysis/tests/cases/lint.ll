; Valid IR that is almost surely wrong, each beside the nearest case that is not.

; ---
declare void @g(i64)
define void @f() {
  call void @g(i32 1)  ; call-mismatch: `@g` is `void (i64)`, but it is called as `void (i32)`; LLVM accepts
  ret void
}

; ---
declare i32 @printf(ptr, ...)
define void @f(ptr %p) {
  call i32 @printf(ptr %p, double 1.0)  ; call-mismatch [fix]: `@printf` is variadic, so its call must spell out the type `i32 (ptr,
  ret void
}

; ---
declare void @old(...)
define void @f(i32 %x) {
  call void (i32, ...) @old(i32 1)
  call void (i32, ...) @f(i32 1)
  ret void
}

; ---
define void @f() {
  %a = alloca i32
  store i64 0, ptr %a  ; out-of-bounds: this `store` touches 8 bytes at offset 0 of `%a`, which has only 4 bytes
  ret void
}

; ---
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
@g = global i16 0
define i32 @f() {
  %y = load i32, ptr @g  ; out-of-bounds: this `load` touches 4 bytes at offset 0 of `@g`, which has only 2 bytes
  ret i32 %y
}

; ---
@g = weak global i16 0
define i32 @f() {
  %a = alloca i32, i32 2
  store i64 0, ptr %a
  %y = load i32, ptr @g
  ret i32 %y
}

; ---
define i32 @f() {
  %a = alloca i32
  %y = load i32, ptr %a  ; uninitialized-load: nothing has written `%a`, so this `load` gives an undefined value
  ret i32 %y
}

; ---
define void @f(i32 %x) {
  %a = alloca i32
  %y = load i32, ptr %a  ; uninitialized-load: nothing has yet written `%a`, so this `load` gives an undefined value
  store i32 %x, ptr %a
  ret void
}

; ---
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
define void @f(i1 %c) {
  br label %loop
loop:
  %a = alloca i32  ; alloca-in-loop: each trip round the loop `%loop` takes more stack, which is only freed
  br i1 %c, label %loop, label %exit
exit:
  ret void
}

; ---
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
define void @f(ptr %p) {
  ret void
  store i32 0, ptr %p  ; after-terminator: this follows a terminator, so it starts the unnamed block `%1`, which
  ret void
}

; ---
define void @f() {
  br label %1
  ret void
}
