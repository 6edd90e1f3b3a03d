@table = constant [3 x i16] [i16 5, i16 7, i16 9]

declare ptr @malloc(i64)
declare void @free(ptr)

!0 = !{!"root"}
!1 = !{!"int", !0, i64 0}
!2 = !{!"float", !0, i64 0}
!3 = !{!1, !1, i64 0}
!4 = !{!2, !2, i64 0}

define i32 @src_alias(ptr %p, ptr %q) {
  store i32 1, ptr %p
  store i32 2, ptr %q
  %v = load i32, ptr %p
  ret i32 %v
}

; expect wrong: returns `i32 2`
define i32 @tgt_alias(ptr %p, ptr %q) {
  store i32 1, ptr %p
  store i32 2, ptr %q
  ret i32 1
}

define i32 @src_noalias(ptr noalias %p, ptr %q) {
  store i32 1, ptr %p
  store i32 2, ptr %q
  %v = load i32, ptr %p
  ret i32 %v
}

; expect correct
define i32 @tgt_noalias(ptr noalias %p, ptr %q) {
  store i32 1, ptr %p
  store i32 2, ptr %q
  ret i32 1
}

define i32 @src_new_noalias(ptr %p, ptr %q) {
  store i32 1, ptr %p
  store i32 2, ptr %q
  ret i32 0
}

; expect unknown: `noalias`
define i32 @tgt_new_noalias(ptr noalias %p, ptr %q) {
  store i32 1, ptr %p
  store i32 2, ptr %q
  ret i32 0
}

define i1 @src_noalias_equal(ptr noalias %p, ptr %q) {
  %c = icmp eq ptr %p, %q
  ret i1 %c
}

; expect wrong
define i1 @tgt_noalias_equal(ptr noalias %p, ptr %q) {
  ret i1 false
}

define i32 @src_tbaa(ptr %p, ptr %q) {
  store i32 1, ptr %p, !tbaa !3
  store float 2.0, ptr %q, !tbaa !4
  %v = load i32, ptr %p, !tbaa !3
  ret i32 %v
}

; expect correct
define i32 @tgt_tbaa(ptr %p, ptr %q) {
  store i32 1, ptr %p
  store float 2.0, ptr %q
  ret i32 1
}

define void @src_dead_store(ptr %p) {
  store i8 1, ptr %p
  store i16 2, ptr %p, align 1
  ret void
}

; expect correct
define void @tgt_dead_store(ptr %p) {
  store i16 2, ptr %p, align 1
  ret void
}

define void @src_half_dead(ptr %p) {
  store i16 257, ptr %p
  store i8 2, ptr %p
  ret void
}

; expect wrong: the byte at `object1+1`
define void @tgt_half_dead(ptr %p) {
  store i8 2, ptr %p
  ret void
}

define void @src_speculate(ptr noundef %p) {
  ret void
}

; expect wrong: undefined behaviour
define void @tgt_speculate(ptr noundef %p) {
  %v = load i8, ptr %p
  ret void
}

define void @src_speculate_safely(ptr dereferenceable(1) %p) {
  ret void
}

; expect correct
define void @tgt_speculate_safely(ptr dereferenceable(1) %p) {
  %v = load i8, ptr %p
  ret void
}

define void @src_align(ptr %p) {
  store i32 0, ptr %p, align 2
  ret void
}

; expect wrong: less aligned
define void @tgt_align(ptr %p) {
  store i32 0, ptr %p, align 4
  ret void
}

define i32 @src_promote(i32 %x) {
  %s = alloca i32
  store i32 %x, ptr %s
  %v = load i32, ptr %s
  ret i32 %v
}

; expect correct
define i32 @tgt_promote(i32 %x) {
  ret i32 %x
}

define i32 @src_unwritten() {
  %s = alloca i32
  %v = load i32, ptr %s
  ret i32 %v
}

; expect correct
define i32 @tgt_unwritten() {
  ret i32 3
}

define i16 @src_table(i64 noundef %i) {
  %p = getelementptr inbounds i16, ptr @table, i64 %i
  %v = load i16, ptr %p
  ret i16 %v
}

; expect correct
define i16 @tgt_table(i64 noundef %i) {
  %t = trunc i64 %i to i16
  %d = shl i16 %t, 1
  %v = add i16 %d, 5
  ret i16 %v
}

define void @src_memset(ptr %p) {
  call void @llvm.memset.p0.i64(ptr %p, i8 1, i64 2, i1 false)
  ret void
}

; expect correct
define void @tgt_memset(ptr %p) {
  store i16 257, ptr %p, align 1
  ret void
}

define void @src_overlap(ptr %p, ptr %q) {
  call void @llvm.memmove.p0.p0.i64(ptr %p, ptr %q, i64 4, i1 false)
  ret void
}

; expect wrong: overlap
define void @tgt_overlap(ptr %p, ptr %q) {
  call void @llvm.memcpy.p0.p0.i64(ptr %p, ptr %q, i64 4, i1 false)
  ret void
}

define i32 @src_heap(i32 %x) {
  %p = call ptr @malloc(i64 4)
  store i32 %x, ptr %p
  %v = load i32, ptr %p
  call void @free(ptr %p)
  ret i32 %v
}

; expect correct
define i32 @tgt_heap(i32 %x) {
  ret i32 %x
}

define i32 @src_freed(i32 noundef %x) {
  %p = call ptr @malloc(i64 4)
  store i32 %x, ptr %p
  call void @free(ptr %p)
  ret i32 0
}

; expect wrong: not live
define i32 @tgt_freed(i32 noundef %x) {
  %p = call ptr @malloc(i64 4)
  call void @free(ptr %p)
  store i32 %x, ptr %p
  ret i32 0
}

define void @src_readonly(ptr %p) {
  store i8 0, ptr %p
  ret void
}

; expect wrong: `readonly`
define void @tgt_readonly(ptr readonly %p) {
  store i8 0, ptr %p
  ret void
}

define void @src_initializes(ptr %p) {
  store i32 0, ptr %p
  ret void
}

; expect correct
define void @tgt_initializes(ptr initializes((0, 4)) %p) memory(argmem: write) {
  store i32 0, ptr %p
  ret void
}

define void @src_initializes_more(ptr %p) {
  store i32 0, ptr %p
  ret void
}

; expect unknown: `initializes`
define void @tgt_initializes_more(ptr initializes((0, 5)) %p) {
  store i32 0, ptr %p
  ret void
}
