; Values, edges, arguments and results are solved together, and trip counts narrow the next round.
@g = global i32 0

define internal i32 @same(i32 %x) {
  ret i32 %x
}

define i32 @feeds_a_result_back() { ; says the result is always 4
  %a = call i32 @same(i32 4)
  %b = call i32 @same(i32 %a)
  ret i32 %b
}

define internal i32 @also_same(i32 %x) {
  ret i32 %x
}

define i32 @a_result_keeps_a_call_dead() {
entry:
  %a = call i32 @also_same(i32 0) ; says is always 0
  %zero = icmp eq i32 %a, 0
  br i1 %zero, label %done, label %never
never: ; hint dead-code
  %b = call i32 @also_same(i32 1)
  br label %done
done:
  ret i32 %a
}

define internal i32 @next(i32 %x) {
  %r = add i32 %x, 1
  ret i32 %r
}

define i32 @grows_through_a_call() {
entry:
  br label %loop
loop:
  %i = phi i32 [ 0, %entry ], [ %n, %loop ]
  %n = call i32 @next(i32 %i) ; omits is always
  %v = load volatile i32, ptr @g
  %more = icmp ne i32 %v, 0
  br i1 %more, label %loop, label %done
done:
  %big = icmp ugt i32 %n, 1000 ; omits is always
  %r = zext i1 %big to i32
  ret i32 %r
}

define internal i32 @counts_down(i32 %n, i32 %kept) { ; %kept says is always 7
entry:
  %zero = icmp eq i32 %n, 0
  br i1 %zero, label %done, label %more
more:
  %less = sub i32 %n, 1
  %r = call i32 @counts_down(i32 %less, i32 %kept)
  ret i32 %r
done:
  ret i32 %kept
}

define i32 @recursion_keeps_a_constant(i32 %n) { ; says the result is always 7
  %r = call i32 @counts_down(i32 %n, i32 7)
  ret i32 %r
}

define ptr @touched(ptr %p) {
  store i32 0, ptr %p
  ret ptr %p
}

define ptr @touched_if_asked(ptr %p, i1 %c) {
entry:
  br i1 %c, label %touch, label %done
touch:
  store i32 0, ptr %p
  br label %done
done:
  ret ptr %p
}

define ptr @touched_where_null_is_valid(ptr %p) null_pointer_is_valid {
  store i32 0, ptr %p
  ret ptr %p
}

define ptr @touched_as_a_device(ptr %p) {
  store volatile i32 0, ptr %p
  ret ptr %p
}

define i1 @tests_results(ptr %p, i1 %c) {
entry:
  %b = call ptr @touched_if_asked(ptr %p, i1 %c)
  %b.null = icmp eq ptr %b, null ; omits is always
  %v = call ptr @touched_where_null_is_valid(ptr %p)
  %v.null = icmp eq ptr %v, null ; omits is always
  %d = call ptr @touched_as_a_device(ptr %p)
  %d.null = icmp eq ptr %d, null ; omits is always
  %a = call ptr @touched(ptr %p)
  %a.null = icmp eq ptr %a, null ; says is always false
  br i1 %a.null, label %never, label %done
never: ; hint dead-code
  ret i1 false
done:
  %either = or i1 %b.null, %v.null
  %any = or i1 %either, %d.null
  ret i1 %any
}

define i64 @trip_counts_decide_branches() {
entry:
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %i.next, %loop ] ; says is in [0, 100) ; says its loop's trip count
  %j = phi i64 [ 5, %entry ], [ %j.next, %loop ]
  store volatile i64 %j, ptr @wide
  %i.next = add nuw nsw i64 %i, 1
  %j.next = add i64 %j, 3
  %last = icmp eq i64 %i.next, 100
  br i1 %last, label %after, label %loop
after:
  %is = icmp eq i64 %j.next, 305 ; says is always true
  br i1 %is, label %done, label %never
never: ; hint dead-code
  ret i64 0
done:
  ret i64 %i
}

define i1 @an_early_exit_leaves_the_last_value_open() {
entry:
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %i.next, %latch ]
  %j = phi i64 [ 5, %entry ], [ %j.next, %latch ]
  %stop = load volatile i1, ptr @g
  br i1 %stop, label %after, label %latch
latch:
  %i.next = add i64 %i, 1
  %j.next = add i64 %j, 3
  %last = icmp eq i64 %i.next, 100
  br i1 %last, label %after, label %loop
after:
  %is = icmp eq i64 %j, 302 ; omits is always
  ret i1 %is
}

@wide = global i64 0
