declare void @a(i32)
declare void @b(i32)
declare void @use(ptr)
declare void @look(ptr readonly captures(none))
declare i32 @pure(i32) memory(none) willreturn nounwind
declare i32 @peek(ptr) memory(read) willreturn nounwind
declare i32 @printf(ptr, ...)
declare i32 @puts(ptr)

@line = constant [3 x i8] c"a\0A\00"
@word = constant [2 x i8] c"a\00"

define i32 @next(i32 %x) {
  %y = add i32 %x, 1
  ret i32 %y
}

define void @src_order() {
  call void @a(i32 0)
  call void @b(i32 0)
  ret void
}

; expect wrong: the target calls `@b` where the source calls `@a`
define void @tgt_order() {
  call void @b(i32 0)
  call void @a(i32 0)
  ret void
}

define void @src_dropped() {
  call void @a(i32 0)
  ret void
}

; expect wrong: makes no further call
define void @tgt_dropped() {
  ret void
}

define void @src_argument() {
  call void @a(i32 0)
  ret void
}

; expect wrong: as argument 1
define void @tgt_argument() {
  call void @a(i32 1)
  ret void
}

define i32 @src_hoisted(i32 noundef %x) {
  call void @a(i32 0)
  %r = udiv i32 1, %x
  ret i32 %r
}

; expect wrong: divides by zero
define i32 @tgt_hoisted(i32 noundef %x) {
  %r = udiv i32 1, %x
  call void @a(i32 0)
  ret i32 %r
}

define void @src_sunk(ptr %p) {
  store i8 1, ptr %p
  call void @a(i32 0)
  ret void
}

; expect wrong
define void @tgt_sunk(ptr %p) {
  call void @a(i32 0)
  store i8 1, ptr %p
  ret void
}

define i32 @src_private() {
  %s = alloca i32
  store i32 1, ptr %s
  call void @a(i32 0)
  %v = load i32, ptr %s
  ret i32 %v
}

; expect correct
define i32 @tgt_private() {
  call void @a(i32 0)
  ret i32 1
}

define i32 @src_escaped() {
  %s = alloca i32
  store i32 1, ptr %s
  call void @use(ptr %s)
  %v = load i32, ptr %s
  ret i32 %v
}

; expect wrong: returns `i32 1`
define i32 @tgt_escaped() {
  %s = alloca i32
  store i32 1, ptr %s
  call void @use(ptr %s)
  ret i32 1
}

define i32 @src_looked_at() {
  %s = alloca i32
  store i32 1, ptr %s
  call void @look(ptr %s)
  %v = load i32, ptr %s
  ret i32 %v
}

; expect correct
define i32 @tgt_looked_at() {
  %s = alloca i32
  store i32 1, ptr %s
  call void @look(ptr %s)
  ret i32 1
}

define void @src_shown() {
  %s = alloca i32
  store i32 1, ptr %s
  call void @look(ptr %s)
  ret void
}

; expect wrong: before the call
define void @tgt_shown() {
  %s = alloca i32
  store i32 2, ptr %s
  call void @look(ptr %s)
  ret void
}

define i32 @src_pure(i32 noundef %x) {
  %a = call i32 @pure(i32 %x)
  %b = call i32 @pure(i32 %x)
  %r = sub i32 %a, %b
  ret i32 %r
}

; expect correct
define i32 @tgt_pure(i32 noundef %x) {
  ret i32 0
}

define i32 @src_pure_other(i32 noundef %x) {
  %a = call i32 @pure(i32 %x)
  %b = call i32 @pure(i32 1)
  %r = sub i32 %a, %b
  ret i32 %r
}

; expect wrong
define i32 @tgt_pure_other(i32 noundef %x) {
  ret i32 0
}

define i32 @src_peek(ptr noundef %p) {
  %a = call i32 @peek(ptr %p)
  store i8 0, ptr %p
  %b = call i32 @peek(ptr %p)
  ret i32 %b
}

; expect unknown: few effects
define i32 @tgt_peek(ptr noundef %p) {
  %a = call i32 @peek(ptr %p)
  store i8 0, ptr %p
  ret i32 %a
}

define i32 @src_inlined(i32 %x) {
  %r = call i32 @next(i32 %x)
  ret i32 %r
}

; expect correct
define i32 @tgt_inlined(i32 %x) {
  %r = add i32 %x, 1
  ret i32 %r
}

define i32 @src_inlined_badly(i32 %x) {
  %r = call i32 @next(i32 %x)
  ret i32 %r
}

; expect wrong
define i32 @tgt_inlined_badly(i32 %x) {
  %r = add i32 %x, 2
  ret i32 %r
}

define void @src_library() {
  call i32 (ptr, ...) @printf(ptr @line)
  ret void
}

; expect unknown: `@printf`
define void @tgt_library() {
  call i32 @puts(ptr @word)
  ret void
}

define void @src_nounwind() {
  call void @a(i32 0)
  ret void
}

; expect wrong: `nounwind`
define void @tgt_nounwind() nounwind {
  call void @a(i32 0)
  ret void
}

define void @src_volatile(ptr %p) {
  store volatile i8 1, ptr %p
  store i8 2, ptr %p
  ret void
}

; expect unknown
define void @tgt_volatile(ptr %p) {
  store i8 2, ptr %p
  ret void
}
