; ll-analyzer: allow(similar-region)
; Each proof that looks at memory or into callees, and the nearest loop for which it must fail.
target triple = "x86_64-unknown-linux-gnu"

declare i32 @length(ptr) nounwind willreturn memory(argmem: read)
declare i32 @size() nounwind willreturn memory(read)
declare i32 @anything()
declare void @work()

define void @bound_in_memory(ptr %p) { ; proves AAWillReturn
entry:
  br label %loop
loop: ; says never-endless ; says is read from memory that the loop does not write
  %i = phi i32 [ 0, %entry ], [ %next, %loop ]
  %n = load i32, ptr %p
  %next = add i32 %i, 1
  %more = icmp ne i32 %next, %n
  br i1 %more, label %loop, label %done
done:
  ret void
}

define void @field_beside_it(ptr %p) {
entry:
  %q = getelementptr i8, ptr %p, i64 4
  br label %loop
loop: ; says never-endless
  %i = phi i32 [ 0, %entry ], [ %next, %loop ]
  store i32 %i, ptr %q
  %n = load i32, ptr %p
  %next = add i32 %i, 1
  %more = icmp ne i32 %next, %n
  br i1 %more, label %loop, label %done
done:
  ret void
}

define void @field_across_it(ptr %p) {
entry:
  %q = getelementptr i8, ptr %p, i64 3
  br label %loop
loop: ; omits never-endless
  %i = phi i32 [ 0, %entry ], [ %next, %loop ]
  store i32 %i, ptr %q
  %n = load i32, ptr %p
  %next = add i32 %i, 1
  %more = icmp ne i32 %next, %n
  br i1 %more, label %loop, label %done
done:
  ret void
}

define void @other_pointer(ptr %p, ptr %q) {
entry:
  br label %loop
loop: ; omits never-endless
  %i = phi i32 [ 0, %entry ], [ %next, %loop ]
  store i32 %i, ptr %q
  %n = load i32, ptr %p
  %next = add i32 %i, 1
  %more = icmp ne i32 %next, %n
  br i1 %more, label %loop, label %done
done:
  ret void
}

define void @unknown_callee(ptr %p) {
entry:
  br label %loop
loop: ; says unknown ; omits never-endless
  %i = phi i32 [ 0, %entry ], [ %next, %loop ]
  call void @work()
  %n = load i32, ptr %p
  %next = add i32 %i, 1
  %more = icmp ne i32 %next, %n
  br i1 %more, label %loop, label %done
done:
  ret void
}

define void @volatile_bound(ptr %p) {
entry:
  br label %loop
loop: ; says unknown ; omits never-endless
  %i = phi i32 [ 0, %entry ], [ %next, %loop ]
  %n = load volatile i32, ptr %p
  %next = add i32 %i, 1
  %more = icmp ne i32 %next, %n
  br i1 %more, label %loop, label %done
done:
  ret void
}

define void @atomic_bound(ptr %p) {
entry:
  br label %loop
loop: ; says unknown ; omits never-endless
  %i = phi i32 [ 0, %entry ], [ %next, %loop ]
  %n = load atomic i32, ptr %p monotonic, align 4
  %next = add i32 %i, 1
  %more = icmp ne i32 %next, %n
  br i1 %more, label %loop, label %done
done:
  ret void
}

define void @after_a_fence(ptr %p) {
entry:
  br label %loop
loop: ; says unknown ; omits never-endless
  %i = phi i32 [ 0, %entry ], [ %next, %loop ]
  fence acquire
  %n = load i32, ptr %p
  %next = add i32 %i, 1
  %more = icmp ne i32 %next, %n
  br i1 %more, label %loop, label %done
done:
  ret void
}

define void @pure_bound(ptr %p) {
entry:
  br label %loop
loop: ; says never-endless ; says comes from `@length`
  %i = phi i32 [ 0, %entry ], [ %next, %loop ]
  %n = call i32 @length(ptr %p)
  %next = add i32 %i, 1
  %more = icmp ne i32 %next, %n
  br i1 %more, label %loop, label %done
done:
  ret void
}

define void @pure_bound_of_written_memory(ptr %p, ptr %q) {
entry:
  br label %loop
loop: ; omits never-endless
  %i = phi i32 [ 0, %entry ], [ %next, %loop ]
  store i32 %i, ptr %q
  %n = call i32 @length(ptr %p)
  %next = add i32 %i, 1
  %more = icmp ne i32 %next, %n
  br i1 %more, label %loop, label %done
done:
  ret void
}

define void @pure_bound_of_any_memory(ptr %q) {
entry:
  br label %loop
loop: ; omits never-endless
  %i = phi i32 [ 0, %entry ], [ %next, %loop ]
  store i32 %i, ptr %q
  %n = call i32 @size()
  %next = add i32 %i, 1
  %more = icmp ne i32 %next, %n
  br i1 %more, label %loop, label %done
done:
  ret void
}

define void @impure_bound() {
entry:
  br label %loop
loop: ; says unknown ; omits never-endless
  %i = phi i32 [ 0, %entry ], [ %next, %loop ]
  %n = call i32 @anything()
  %next = add i32 %i, 1
  %more = icmp ne i32 %next, %n
  br i1 %more, label %loop, label %done
done:
  ret void
}

define i32 @arbitrary() {
  %x = freeze i32 poison
  ret i32 %x
}

define void @bound_that_may_differ() {
entry:
  br label %loop
loop: ; says unknown ; omits never-endless
  %i = phi i32 [ 0, %entry ], [ %next, %loop ]
  %n = call i32 @arbitrary()
  %next = add i32 %i, 1
  %more = icmp ne i32 %next, %n
  br i1 %more, label %loop, label %done
done:
  ret void
}

define void @counter_in_memory(ptr %p) {
entry:
  br label %loop
loop: ; says never-endless ; says `%x` stands for its memory
  %x = load i32, ptr %p
  %less = sub i32 %x, 1
  store i32 %less, ptr %p
  %more = icmp ne i32 %x, 0
  br i1 %more, label %loop, label %done
done:
  ret void
}

define void @counter_in_shared_memory(ptr %p, ptr %q) {
entry:
  br label %loop
loop: ; omits never-endless
  %x = load i32, ptr %p
  %less = sub i32 %x, 1
  store i32 %less, ptr %p
  store i32 9, ptr %q
  %more = icmp ne i32 %x, 0
  br i1 %more, label %loop, label %done
done:
  ret void
}

define void @counter_written_in_part(ptr %p) {
entry:
  br label %loop
loop: ; omits never-endless
  %x = load i32, ptr %p
  %less = sub i32 %x, 1
  store i32 %less, ptr %p
  store i8 9, ptr %p
  %more = icmp ne i32 %x, 0
  br i1 %more, label %loop, label %done
done:
  ret void
}

define i1 @advance(ptr %p, i32 %n) {
entry:
  %at = load i32, ptr %p
  %is_done = icmp eq i32 %at, %n
  br i1 %is_done, label %out, label %step
step:
  %further = add i32 %at, 1
  store i32 %further, ptr %p
  br label %out
out:
  %result = phi i1 [ false, %entry ], [ true, %step ]
  ret i1 %result
}

define void @calls_advance(ptr %p, i32 %n) {
entry:
  br label %loop
loop: ; says never-endless ; says `%at.i` rises by 1 ; says inlined
  %more = call i1 @advance(ptr %p, i32 %n)
  br i1 %more, label %loop, label %done
done:
  ret void
}

define weak i1 @replaceable_advance(ptr %p, i32 %n) {
entry:
  %at = load i32, ptr %p
  %is_done = icmp eq i32 %at, %n
  br i1 %is_done, label %out, label %step
step:
  %further = add i32 %at, 1
  store i32 %further, ptr %p
  br label %out
out:
  %result = phi i1 [ false, %entry ], [ true, %step ]
  ret i1 %result
}

define void @calls_replaceable_advance(ptr %p, i32 %n) {
entry:
  br label %loop
loop: ; says unknown ; omits never-endless
  %more = call i1 @replaceable_advance(ptr %p, i32 %n)
  br i1 %more, label %loop, label %done
done:
  ret void
}

define void @scan(ptr %s) {
entry:
  br label %loop
loop: ; says never-endless ; says may not leave its object
  %p = phi ptr [ %s, %entry ], [ %next, %loop ]
  %c = load i8, ptr %p
  %next = getelementptr i8, ptr %p, i64 1
  %more = icmp ne i8 %c, 0
  br i1 %more, label %loop, label %done
done:
  ret void
}

define void @volatile_scan(ptr %s) {
entry:
  br label %loop
loop: ; says unknown ; omits never-endless
  %p = phi ptr [ %s, %entry ], [ %next, %loop ]
  %c = load volatile i8, ptr %p
  %next = getelementptr i8, ptr %p, i64 1
  %more = icmp ne i8 %c, 0
  br i1 %more, label %loop, label %done
done:
  ret void
}

define void @scan_by_any_step(ptr %s, i64 %step) {
entry:
  br label %loop
loop: ; says unknown ; omits never-endless
  %p = phi ptr [ %s, %entry ], [ %next, %loop ]
  %c = load i8, ptr %p
  %next = getelementptr i8, ptr %p, i64 %step
  %more = icmp ne i8 %c, 0
  br i1 %more, label %loop, label %done
done:
  ret void
}

define void @scan_of_all_memory(i64 %address) {
entry:
  %s = inttoptr i64 %address to ptr
  br label %loop
loop: ; says unknown ; omits never-endless
  %p = phi ptr [ %s, %entry ], [ %next, %loop ]
  %c = load i8, ptr %p
  %next = getelementptr i8, ptr %p, i64 1
  %more = icmp ne i8 %c, 0
  br i1 %more, label %loop, label %done
done:
  ret void
}

define void @phases(i32 %a, i32 %b) {
entry:
  br label %loop
loop: ; says never-endless ; says `%y` falls ; omits Trip count
  %x = phi i32 [ %a, %entry ], [ %x.next, %loop ]
  %y = phi i32 [ %b, %entry ], [ %y.next, %loop ]
  %x.next = add i32 %x, %y
  %y.next = sub nsw i32 %y, 1
  %more = icmp sgt i32 %x, 0
  br i1 %more, label %loop, label %done
done:
  ret void
}

define void @phases_that_wrap(i32 %a, i32 %b) {
entry:
  br label %loop
loop: ; says unknown ; omits never-endless
  %x = phi i32 [ %a, %entry ], [ %x.next, %loop ]
  %y = phi i32 [ %b, %entry ], [ %y.next, %loop ]
  %x.next = add i32 %x, %y
  %y.next = sub i32 %y, 1
  %more = icmp sgt i32 %x, 0
  br i1 %more, label %loop, label %done
done:
  ret void
}

define void @seek(i32 %a, i32 %n) {
entry:
  br label %loop
loop: ; says never-endless ; says the distance between `%i` and `%n` falls
  %i = phi i32 [ %a, %entry ], [ %next, %loop ]
  %below = icmp slt i32 %i, %n
  %up = add i32 %i, 1
  %down = sub i32 %i, 1
  %next = select i1 %below, i32 %up, i32 %down
  %more = icmp ne i32 %i, %n
  br i1 %more, label %loop, label %done
done:
  ret void
}

define void @seek_past_it(i32 %a, i32 %n) {
entry:
  br label %loop
loop: ; says unknown ; omits never-endless
  %i = phi i32 [ %a, %entry ], [ %next, %loop ]
  %below = icmp slt i32 %i, %n
  %up = add i32 %i, 2
  %down = sub i32 %i, 2
  %next = select i1 %below, i32 %up, i32 %down
  %more = icmp ne i32 %i, %n
  br i1 %more, label %loop, label %done
done:
  ret void
}
