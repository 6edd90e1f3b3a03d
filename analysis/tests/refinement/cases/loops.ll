define i32 @src_count(i32 noundef %x) {
entry:
  br label %loop
loop:
  %i = phi i32 [ 0, %entry ], [ %next, %loop ]
  %next = add i32 %i, 1
  %go = icmp ult i32 %i, %x
  br i1 %go, label %loop, label %exit
exit:
  ret i32 %i
}

; expect correct: goes round
define i32 @tgt_count(i32 noundef %x) {
  ret i32 %x
}

define i32 @src_late(i32 noundef %x) {
entry:
  br label %loop
loop:
  %i = phi i32 [ 0, %entry ], [ %next, %loop ]
  %next = add i32 %i, 1
  %go = icmp ult i32 %i, %x
  br i1 %go, label %loop, label %exit
exit:
  ret i32 %i
}

; expect wrong: returns `i32 2`
define i32 @tgt_late(i32 noundef %x) {
  %c = icmp eq i32 %x, 2
  %r = select i1 %c, i32 0, i32 %x
  ret i32 %r
}

define i32 @src_fixed() {
entry:
  br label %loop
loop:
  %i = phi i32 [ 0, %entry ], [ %next, %loop ]
  %next = add i32 %i, 1
  %go = icmp ult i32 %i, 100
  br i1 %go, label %loop, label %exit
exit:
  ret i32 %i
}

; expect correct: exactly
define i32 @tgt_fixed() {
  ret i32 100
}

define i32 @src_fixed_short() {
entry:
  br label %loop
loop:
  %i = phi i32 [ 0, %entry ], [ %next, %loop ]
  %next = add i32 %i, 1
  %go = icmp ult i32 %i, 100
  br i1 %go, label %loop, label %exit
exit:
  ret i32 %i
}

; expect wrong
define i32 @tgt_fixed_short() {
  ret i32 99
}

define i32 @src_long() {
entry:
  br label %loop
loop:
  %i = phi i32 [ 0, %entry ], [ %next, %loop ]
  %next = add i32 %i, 1
  %go = icmp ult i32 %i, 100000
  br i1 %go, label %loop, label %exit
exit:
  ret i32 %i
}

; expect unknown: no run of the source ends
define i32 @tgt_long() {
  ret i32 5
}

define i8 @src_two_entries(i1 noundef %c) {
entry:
  br i1 %c, label %a, label %b
a:
  %x = phi i8 [ 0, %entry ], [ %y2, %b ]
  %x2 = add i8 %x, 1
  %done = icmp ugt i8 %x, 0
  br i1 %done, label %exit, label %b
b:
  %y = phi i8 [ 0, %entry ], [ %x2, %a ]
  %y2 = add i8 %y, 2
  br label %a
exit:
  ret i8 %x2
}

; expect correct: exactly
define i8 @tgt_two_entries(i1 noundef %c) {
  %r = select i1 %c, i8 4, i8 3
  ret i8 %r
}
