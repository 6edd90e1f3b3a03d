; This sums four numbers. It verifies, and under `lli` it prints something.
; Find its bug with `ll-analyzer run examples/bug.ll`, or press F5.

@format = private constant [4 x i8] c"%d\0A\00"
@numbers = global [4 x i32] [i32 1, i32 2, i32 3, i32 4]

declare i32 @printf(ptr, ...)

define i32 @sum(ptr %array, i64 %count) {
entry:
  br label %loop

loop:
  %i = phi i64 [ 0, %entry ], [ %next, %loop ]
  %total = phi i32 [ 0, %entry ], [ %new, %loop ]
  %next = add i64 %i, 1
  %again = icmp ule i64 %next, %count

  %slot = getelementptr inbounds i32, ptr %array, i64 %i
  %number = load i32, ptr %slot
  %new = add i32 %total, %number
  br i1 %again, label %loop, label %exit

exit:
  ret i32 %new
}

define i32 @main() {
  %sum = call i32 @sum(ptr @numbers, i64 4)
  %length = call i32 (ptr, ...) @printf(ptr @format, i32 %sum)
  ret i32 0
}
