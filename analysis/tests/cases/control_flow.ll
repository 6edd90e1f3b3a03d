; Terminators, phis and dominance.

; ---
define void @f(i32 %x) {
  %y = add i32 %x, 1  ; missing-terminator [fix]: `%0` ends here with `add`: a block ends with a terminator such as `br`,
next:
  ret void
}

; ---
define void @f() {
entry:  ; missing-terminator: `%entry` is empty: a block ends with a terminator such as `br`, `ret` or
next:
  ret void
}

; ---
define void @f() {
entry:
  br label %entry  ; invalid-instruction: nothing may branch to the entry block `%entry`; put a new entry block
}

; ---
define void @f(i1 %c) {
entry:
  br i1 %c, label %then, label %join
then:
  br label %join
join:
  %a = phi i8 [ 0, %entry ]  ; invalid-phi [fix]: this `phi` has no entry for `%then`, which branches to `%join`
  %b = phi i8 [ 1, %entry ]
  ret void
}

; ---
define void @f() {
entry:
  br label %join
other:
  ret void
join:
  %a = phi i8 [ 1, %other ], [ 0, %entry ]  ; invalid-phi [fix]: `%other` does not branch to `%join`, so a `phi` there can have no entry
  ret void
}

; ---
define void @f() {
entry:
  br label %join
other:
  ret void
join:
  %a = phi i8 [ 1, %other ]  ; invalid-phi [fix]: `%other` does not branch to `%join`, so a `phi` there can have no entry
  ret void
}

; ---
define void @f(i1 %c) {
entry:
  br i1 %c, label %join, label %join
join:
  %a = phi i8 [ 7, %entry ]  ; invalid-phi [fix]: `%entry` has 2 edges to `%join`, and a `phi` needs an entry for each
  ret void
}

; ---
define void @f(i1 %c) {
entry:
  br i1 %c, label %join, label %join
join:
  %a = phi i8 [ 7, %entry ], [ 8, %entry ]  ; invalid-phi: all entries for `%entry` must give the same value
  ret void
}

; ---
define void @f(i1 %c) {
entry:
  br i1 %c, label %join, label %join
join:
  %a = phi double [ 1.0, %entry ], [ 0x3FF0000000000000, %entry ]
  ret void
}

; ---
define void @f() {
  br label %next
next:
  %y = add i8 %a, 1
  %a = phi i8 [ 0, %0 ]  ; invalid-phi: a `phi` must stand at the top of its block, but this one follows `add`
  ret void
}

; ---
define void @f(i32 %x, i1 %c) {
  br i1 %c, label %then, label %join
then:
  %y = add i32 %x, 1
  br label %join
join:
  %z = add i32 %y, %y  ; not-dominated: `%y` does not dominate this use: the path `%0` → `%join` avoids its
  ret void
}

; ---
define void @f() {
  %y = add i32 %y, 1  ; not-dominated: `%y` is used in its own definition; only a `phi` may do that
  ret void
}

; ---
define void @f(i32 %x) {
  %y = add i32 %z, 1  ; not-dominated: `%z` is used before its definition, later in `%0`
  %z = add i32 %x, 1
  ret void
}

; ---
define void @f(i32 %x) {
  ret void
dead:
  %y = add i32 %y, %z
  %z = add i32 %x, 1
  ret void
}

; ---
define i32 @f(ptr %g) personality ptr null {
  %y = invoke i32 %g() to label %ok unwind label %pad
ok:
  ret i32 %y
pad:
  %e = landingpad i8 cleanup
  ret i32 %y  ; not-dominated: `%y` does not dominate this use, which can be reached when its `invoke`
}

; ---
define i32 @f(ptr %g) personality ptr null {
entry:
  %y = invoke i32 %g() to label %join unwind label %pad
pad:
  %e = landingpad i8 cleanup
  br label %join
join:
  %z = phi i32 [ %y, %entry ], [ 0, %pad ]
  ret i32 %z
}

; ---
define i32 @f() {
  %7 = add i32 0, 1
  %2 = add i32 %1, 1  ; numbering: numbers must increase, and the next free one here is `%8`: unnamed
  ret i32 %2
}

; ---
define void @f() {
  br label %1
  store i8 0, ptr null  ; missing-terminator: this stands after a terminator, so it starts a new block, which has no
1:
  ret void
}
