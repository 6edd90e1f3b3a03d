; Attachments and module flags.

; ---
define void @f(i32 %x) {
  %y = add i32 %x, 1, !range !{i32 0, i32 2}  ; invalid-metadata: `!range` belongs on `load`, `call` or `invoke`
  ret void
}

; ---
define void @f(ptr %p) {
  %y = load i32, ptr %p, !range !{i32 0, i32 2, i32 2, i32 4}  ; invalid-metadata: `!range` is malformed: intervals that overlap or touch must be merged
  ret void
}

; ---
define void @f(ptr %p) {
  %y = load i32, ptr %p, !range !{i32 2, i32 4, i32 6, i32 1}, !mine !{null}
  ret void
}

; ---
define void @f(ptr %p) {
  %y = load ptr, ptr %p, !align !{i64 3}  ; invalid-metadata: `!align` is malformed: it holds one `i64`, a power of two up to 2^32
  ret void
}

; ---
define void @f(i1 %c) {
  br i1 %c, label %next, label %next, !prof !{!"branch_weights", i32 1}  ; invalid-metadata: `!prof` is malformed: this `br` takes 2 weights, not 1
next:
  ret void
}

; ---
define void @f(ptr %p) {
  %y = load i32, ptr %p, !noalias !{!{!"scope"}}  ; invalid-metadata: `!noalias` is malformed: a scope is its own number or a name, then its
  ret void
}

; ---
define void @f(ptr %p) {
  store i32 0, ptr %p, !tbaa !0  ; invalid-metadata: `!tbaa` is malformed at `!0`: its offset points into the middle of a
  ret void
}
!0 = !{!1, !2, i64 2}
!1 = !{!"pair", !2, i64 0, !2, i64 4}
!2 = !{!"int", !3}
!3 = !{!"root"}

; ---
define void @f(ptr %p) {
  store i32 0, ptr %p, !tbaa !0
  store i32 0, ptr %p, !tbaa !2
  ret void
}
!0 = !{!1, !2, i64 4}
!1 = !{!"pair", !2, i64 0, !2, i64 4}
!2 = !{!"int", !3}
!3 = !{!"root"}

; ---
!llvm.module.flags = !{!0}  ; invalid-metadata: this module flag is malformed at `!0`: its first operand, the behavior,
!0 = !{i32 9, !"a", i32 1}

; ---
!llvm.module.flags = !{!0, !1}  ; invalid-metadata: this module flag is malformed at `!1`: the module already has a flag
!0 = !{i32 1, !"a", i32 1}
!1 = !{i32 1, !"a", i32 2}

; ---
!llvm.module.flags = !{!0, !1}  ; invalid-metadata: this module flag is malformed: it requires another value of the flag
!0 = !{i32 1, !"a", i32 1}
!1 = !{i32 3, !"b", !{!"a", i32 2}}

; ---
!list = !{!1}
!0 = !{}
!0 = !{null}  ; duplicate-name [fix]: `!0` is defined twice; `!1` would come next, and is free
