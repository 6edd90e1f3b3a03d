; The cases nearest to a proof, in which it must not fire.

declare i1 @flip() nounwind willreturn

define void @may_be_true(i32 %n) {
entry:
  br label %loop
loop: ; says unknown ; says cannot change inside it
  %more = icmp sgt i32 %n, 0
  br i1 %more, label %latch, label %done
latch:
  br label %loop
done:
  ret void
}

define void @steps_over(i32 %n) {
entry:
  br label %loop
loop: ; says unknown ; says unless `%n` is a multiple of 2
  %i = phi i32 [ 0, %entry ], [ %next, %latch ]
  %more = icmp ne i32 %i, %n
  br i1 %more, label %latch, label %done
latch:
  %next = add i32 %i, 2
  br label %loop
done:
  ret void
}

define void @steps_over_with_flag(i32 %n) {
entry:
  br label %loop
loop: ; says never-endless ; says the `nuw` of `%next`
  %i = phi i32 [ 0, %entry ], [ %next, %latch ]
  %more = icmp ne i32 %i, %n
  br i1 %more, label %latch, label %done
latch:
  %next = add nuw i32 %i, 2
  br label %loop
done:
  ret void
}

define void @inclusive(i32 %n) {
entry:
  br label %loop
loop: ; says unknown ; says if `%n` is the largest value
  %i = phi i32 [ 0, %entry ], [ %next, %latch ]
  %more = icmp sle i32 %i, %n
  br i1 %more, label %latch, label %done
latch:
  %next = add i32 %i, 1
  br label %loop
done:
  ret void
}

define void @inclusive_with_flag(i32 %n) {
entry:
  br label %loop
loop: ; says never-endless ; says the `nsw` of `%next`
  %i = phi i32 [ 0, %entry ], [ %next, %latch ]
  %more = icmp sle i32 %i, %n
  br i1 %more, label %latch, label %done
latch:
  %next = add nsw i32 %i, 1
  br label %loop
done:
  ret void
}

define void @frozen(i32 %n) {
entry:
  br label %loop
loop: ; says unknown
  %i = phi i32 [ 0, %entry ], [ %next, %latch ]
  %thawed = freeze i32 %i
  %more = icmp sle i32 %thawed, %n
  br i1 %more, label %latch, label %done
latch:
  %next = add nsw i32 %i, 1
  br label %loop
done:
  ret void
}

define void @poison_dropped(i32 %n) {
entry:
  br label %loop
loop: ; says unknown
  %i = phi i32 [ 0, %entry ], [ %next, %latch ]
  %skip = call i1 @flip()
  %below = icmp sle i32 %i, %n
  %more = select i1 %skip, i1 true, i1 %below
  br i1 %more, label %latch, label %done
latch:
  %next = add nsw i32 %i, 1
  br label %loop
done:
  ret void
}

define void @promised_progress(i32 %n) mustprogress {
entry:
  br label %loop
loop: ; says unknown
  %i = phi i32 [ 0, %entry ], [ %next, %latch ]
  %more = icmp sle i32 %i, %n
  br i1 %more, label %latch, label %done
latch:
  %next = add i32 %i, 1
  br label %loop
done:
  ret void
}

define void @exit_on_one_path(i32 %n) {
entry:
  br label %loop
loop: ; says unknown
  %i = phi i32 [ 0, %entry ], [ %next, %latch ]
  %look = call i1 @flip()
  br i1 %look, label %test, label %latch
test:
  %more = icmp ult i32 %i, %n
  br i1 %more, label %latch, label %done
latch:
  %next = add i32 %i, 1
  br label %loop
done:
  ret void
}

define void @while_true_with_break(i32 %n) {
entry:
  br label %loop
loop: ; says never-endless
  %i = phi i32 [ 0, %entry ], [ %next, %latch ]
  br i1 true, label %test, label %done
test:
  %more = icmp ult i32 %i, %n
  br i1 %more, label %latch, label %done
latch:
  %next = add i32 %i, 1
  br label %loop
done:
  ret void
}

define void @overflow_does_not_end_it(i32 %n) {
entry:
  br label %loop
loop: ; warning endless-loop ; says always-endless
  %i = phi i32 [ 0, %entry ], [ %next, %latch ]
  %more = icmp sge i32 %i, 0
  br i1 %more, label %latch, label %done
latch:
  %next = add nsw i32 %i, 1
  br label %loop
done: ; hint dead-code
  ret void
}

define void @event_loop() {
  br label %loop
loop: ; hint endless-loop
  %ignored = call i1 @flip()
  br i1 true, label %loop, label %done
done: ; hint dead-code
  ret void
}

define void @dead_loop() {
  ret void
loop: ; hint dead-code
  br label %loop
}
