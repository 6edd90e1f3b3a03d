declare void @use(i32)
declare void @exit(i32) noreturn nounwind
declare i32 @pure(i32) nounwind willreturn memory(none)
declare i32 @may_spin(i32) nounwind memory(none)
declare void @llvm.assume(i1)
declare i32 @personality(...)

define internal i32 @bounded(i32 %n) { ; %n says is in [1, 65) ; says 1 of 3 blocks dead
  %none = icmp eq i32 %n, 0 ; says is always false
  br i1 %none, label %empty, label %some
empty: ; hint dead-code ; says `%n` is in [1, 65), so `%none` is always false
  ret i32 -1
some:
  ret i32 %n
}

define void @callers() {
  %a = call i32 @bounded(i32 1) ; says is in [1, 65)
  %b = call i32 @bounded(i32 64)
  call void @use(i32 %a)
  call void @use(i32 %b)
  ret void
}

define i32 @exported(i32 %n) { ; %n says may have any value
  ret i32 %n
}

define void @narrowed(i32 %x) {
  %small = icmp ult i32 %x, 10
  br i1 %small, label %yes, label %no
yes:
  call void @use(i32 %x) ; %x says is in [0, 10), narrowed by the branch
  br label %no
no:
  call void @use(i32 %x) ; %x says may have any value
  %positive = icmp sgt i32 %x, 0
  call void @llvm.assume(i1 %positive)
  call void @use(i32 %x) ; %x says narrowed by the assumption
  ret void
}

define void @in_memory(i1 %c) {
  %v = alloca i32
  store i32 3, ptr %v
  br i1 %c, label %more, label %done
more:
  store i32 5, ptr %v
  br label %done
done:
  %r = load i32, ptr %v ; says is in [3, 6)
  call void @use(i32 %r)
  ret void
}

define void @escaped_memory() {
  %v = alloca i32
  store i32 3, ptr %v
  %address = ptrtoint ptr %v to i32
  call void @use(i32 %address)
  %r = load i32, ptr %v ; says may have any value
  call void @use(i32 %r)
  ret void
}

define i256 @wide(i8 %x) {
  %w = zext i8 %x to i256
  %r = shl i256 %w, 200 ; omits may have any value
  ret i256 %r
}

define i32 @frozen(i32 range(i32 0, 4) %x) {
  %f = freeze i32 %x ; says may have any value
  %u = and i32 undef, %f ; says may have any value
  ret i32 %u
}

define void @after_exit() {
  call void @exit(i32 0)
  call void @use(i32 1) ; hint dead-code ; says `@exit` does not return
  ret void
}

define void @unused(i32 %x, i1 %c) {
entry:
  %a = call i32 @pure(i32 %x) ; hint dead-code
  %b = call i32 @may_spin(i32 %x)
  br label %loop
loop:
  %i = phi i32 [ 0, %entry ], [ %j, %loop ] ; hint dead-code
  %j = add i32 %i, 1
  br i1 %c, label %loop, label %done
done:
  ret void
}

define internal void @never_called() { ; hint dead-code
  call void @called_by_the_dead()
  ret void
}

define internal void @called_by_the_dead() { ; hint dead-code
  call void @called_by_the_dead() ; warning infinite-recursion
  ret void
}

define i32 @cannot_throw() personality ptr @personality {
  %r = invoke i32 @pure(i32 0) to label %done unwind label %pad
done:
  ret i32 %r
pad: ; hint dead-code ; says `@pure` cannot unwind
  %e = landingpad { ptr, i32 } cleanup
  resume { ptr, i32 } %e
}

define void @allowed(i32 %x) {
  ; ll-analyzer: allow(dead-code)
  %quiet = add i32 %x, 1
  ret void
}

define i1 @intrinsics(i32 %x, i8 %small) {
  %least = call i32 @llvm.umin.i32(i32 %x, i32 9) ; says is in [0, 10)
  %wide = zext i8 %small to i32
  %sum = call { i32, i1 } @llvm.uadd.with.overflow.i32(i32 %least, i32 %wide)
  %fits = extractvalue { i32, i1 } %sum, 1 ; says is always false
  %any = call { i32, i1 } @llvm.uadd.with.overflow.i32(i32 %x, i32 %wide)
  %may = extractvalue { i32, i1 } %any, 1 ; says may have any value
  %either = or i1 %fits, %may
  ret i1 %either
}

; Neither successor of `%test` has that edge as its only way in, so only the phi sees the bound.
define void @bound_grows_later(i32 %x, i1 %c, i1 %d) {
entry:
  br label %loop
loop: ; hint endless-loop
  %i = phi i32 [ 0, %entry ], [ %next, %latch ]
  br i1 %c, label %test, label %other
other:
  br i1 %d, label %merge, label %latch
test:
  %within = icmp ule i32 %x, %i
  br i1 %within, label %merge, label %latch
merge:
  %p = phi i32 [ %x, %test ], [ 0, %other ] ; says may have any value
  call void @use(i32 %p)
  br label %latch
latch:
  %next = add i32 %i, 1
  br label %loop
}
