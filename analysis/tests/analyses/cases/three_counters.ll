; A parallel loop with three induction variables, none of which runs from 0 by 1.

@format = constant [10 x i8] c"%d %d %d\0A\00"
@digits = constant [16 x i8] c"0123456789abcdef"
declare i32 @printf(ptr, ...)

define void @f(i32 %n) {
entry:
  br label %loop
loop:
  %i = phi i32 [ 3, %entry ], [ %i.next, %continue ]
  %j = phi i64 [ 40, %entry ], [ %j.next, %continue ]
  %p = phi ptr [ @digits, %entry ], [ %p.next, %continue ]
  fork label %task, label %continue
task:
  %narrow = trunc i64 %j to i32
  %digit = load i8, ptr %p
  %code = zext i8 %digit to i32
  call i32 (ptr, ...) @printf(ptr @format, i32 %i, i32 %narrow, i32 %code)
  halt label %continue
continue:
  %i.next = add nsw i32 %i, 2
  %j.next = add i64 %j, -3
  %p.next = getelementptr inbounds i8, ptr %p, i64 1
  %more = icmp slt i32 %i.next, %n
  br i1 %more, label %loop, label %wait
wait:
  join label %done
done:
  ret void
}

define i32 @main() {
  call void @f(i32 -4)
  call void @f(i32 11)
  call void @f(i32 12)
  call void @f(i32 13)
  ret i32 0
}
