define i32 @src_shift(i32 %x) {
  %r = mul i32 %x, 2
  ret i32 %r
}

; expect correct: exactly
define i32 @tgt_shift(i32 %x) {
  %r = shl i32 %x, 1
  ret i32 %r
}

define i32 @src_twice(i32 %x) {
  %r = mul i32 %x, 2
  ret i32 %r
}

; expect wrong
define i32 @tgt_twice(i32 %x) {
  %r = add i32 %x, %x
  ret i32 %r
}

define i32 @src_twice_defined(i32 noundef %x) {
  %r = mul i32 %x, 2
  ret i32 %r
}

; expect correct: exactly
define i32 @tgt_twice_defined(i32 noundef %x) {
  %r = add i32 %x, %x
  ret i32 %r
}

define i32 @src_needle(i32 noundef %x) {
  %c = icmp eq i32 %x, 123456789
  %m = mul i32 %x, 3
  %d = icmp eq i32 %m, 370370368
  %r = zext i1 %d to i32
  ret i32 %r
}

; expect wrong: returns `i32 0`
define i32 @tgt_needle(i32 noundef %x) {
  ret i32 0
}

define i32 @src_flag(i32 %x) {
  %r = add i32 %x, 1
  ret i32 %r
}

; expect wrong: returns `i32 poison`
define i32 @tgt_flag(i32 %x) {
  %r = add nsw i32 %x, 1
  ret i32 %r
}

define i32 @src_divide(i32 noundef %x) {
  ret i32 0
}

; expect wrong: divides by zero
define i32 @tgt_divide(i32 noundef %x) {
  %r = udiv i32 0, %x
  ret i32 %r
}

define i1 @src_logical(i1 %a, i1 %b) {
  %r = select i1 %a, i1 %b, i1 false
  ret i1 %r
}

; expect wrong: poison
define i1 @tgt_logical(i1 %a, i1 %b) {
  %r = and i1 %a, %b
  ret i1 %r
}

define i1 @src_frozen(i1 %a, i1 %b) {
  %r = select i1 %a, i1 %b, i1 false
  ret i1 %r
}

; expect correct
define i1 @tgt_frozen(i1 %a, i1 %b) {
  %f = freeze i1 %b
  %r = and i1 %a, %f
  ret i1 %r
}

define i32 @src_pick_undef(i32 noundef %x) {
  %r = xor i32 %x, undef
  ret i32 %r
}

; expect correct
define i32 @tgt_pick_undef(i32 noundef %x) {
  ret i32 7
}

define i32 @src_thaw() {
  %r = freeze i32 undef
  ret i32 %r
}

; expect wrong: in one use
define i32 @tgt_thaw() {
  ret i32 undef
}

define i32 @src_undef_to_poison() {
  ret i32 undef
}

; expect wrong
define i32 @tgt_undef_to_poison() {
  ret i32 poison
}

define float @src_minus_zero(float %x) {
  %r = fadd float %x, -0.0
  ret float %r
}

; expect correct
define float @tgt_minus_zero(float %x) {
  ret float %x
}

define float @src_plus_zero(float %x) {
  %r = fadd float %x, 0.0
  ret float %r
}

; expect wrong: -0.0
define float @tgt_plus_zero(float %x) {
  ret float %x
}

define float @src_no_signed_zero(float %x) {
  %r = fadd nsz float %x, 0.0
  ret float %r
}

; expect correct
define float @tgt_no_signed_zero(float %x) {
  ret float %x
}

define float @src_reassociate(float %x) {
  %a = fadd reassoc float %x, 1.0
  %r = fadd reassoc float %a, 2.0
  ret float %r
}

; expect unknown: fast-math
define float @tgt_reassociate(float %x) {
  %r = fadd reassoc float %x, 3.0
  ret float %r
}

define <2 x i8> @src_lanes(<2 x i8> %v) {
  %r = shufflevector <2 x i8> %v, <2 x i8> poison, <2 x i32> <i32 0, i32 poison>
  ret <2 x i8> %r
}

; expect correct
define <2 x i8> @tgt_lanes(<2 x i8> %v) {
  ret <2 x i8> %v
}

define <2 x i8> @src_lanes_back(<2 x i8> %v) {
  ret <2 x i8> %v
}

; expect wrong: i8 poison>
define <2 x i8> @tgt_lanes_back(<2 x i8> %v) {
  %r = shufflevector <2 x i8> %v, <2 x i8> poison, <2 x i32> <i32 0, i32 poison>
  ret <2 x i8> %r
}

define <4 x i32> @src_x86(<4 x i32> %v) {
  %r = call <4 x i32> @llvm.x86.sse2.psrai.d(<4 x i32> %v, i32 40)
  ret <4 x i32> %r
}

; expect correct
define <4 x i32> @tgt_x86(<4 x i32> %v) {
  %r = ashr <4 x i32> %v, splat (i32 31)
  ret <4 x i32> %r
}

define i32 @src_assume(i32 noundef %x) {
  %c = icmp ult i32 %x, 8
  call void @llvm.assume(i1 %c)
  %r = and i32 %x, 7
  ret i32 %r
}

; expect correct
define i32 @tgt_assume(i32 noundef %x) {
  ret i32 %x
}

define i32 @src_assume_less(i32 noundef %x) {
  %c = icmp ule i32 %x, 8
  call void @llvm.assume(i1 %c)
  %r = and i32 %x, 7
  ret i32 %r
}

; expect wrong: `i32 8`
define i32 @tgt_assume_less(i32 noundef %x) {
  ret i32 %x
}

define i32 @src_range(i32 noundef %x) {
  %r = and i32 %x, 7
  ret i32 %r
}

; expect wrong: poison
define range(i32 0, 7) i32 @tgt_range(i32 noundef %x) {
  %r = and i32 %x, 7
  ret i32 %r
}

define i32 @src_types(i32 %x) {
  ret i32 0
}

; expect unknown: different types
define i32 @tgt_types(i64 %x) {
  ret i32 0
}
