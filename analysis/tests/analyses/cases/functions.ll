@g = global i32 0
@c = constant i32 7
declare void @unknown()
declare void @quiet() nounwind nosync nofree willreturn nocallback
declare void @exit(i32) noreturn nounwind
declare i32 @personality(...)

define i32 @leaf(i32 %x) {
  ; proves AANoUnwind ; proves AAWillReturn ; proves AANoRecurse ; says memory(none)
  %v = load i32, ptr @c
  %r = add i32 %x, %v
  ret i32 %r
}

define void @calls_unknown() {
  ; doubts AANoUnwind calls `@unknown` (line 17), which is only declared, and does not promise it
  call void @unknown()
  ret void
}

define void @two_calls_away() {
  ; doubts AANoFree calls `@calls_unknown` (line 23), which calls `@unknown` (line 17)
  call void @calls_unknown()
  ret void
}

define void @calls_quiet() { ; proves AANoRecurse ; proves AANoSync ; proves AAWillReturn
  call void @quiet()
  ret void
}

; Optimism proves `nounwind` of a cycle, and must not prove that it ends.
define i1 @even(i32 %n) {
  ; proves AANoUnwind ; says confirmed at the fixpoint ; says `@odd` ; doubts AAWillReturn ; doubts AANoRecurse
  %zero = icmp eq i32 %n, 0
  br i1 %zero, label %yes, label %more
yes:
  ret i1 true
more:
  %m = sub i32 %n, 2
  %r = call i1 @odd(i32 %m)
  ret i1 %r
}

define i1 @odd(i32 %n) {
  %r = call i1 @even(i32 %n)
  ret i1 %r
}

define void @ping() { ; proves AANoReturn ; says confirmed at the fixpoint
  call void @pong()
  unreachable
}

define void @pong() { ; doubts AANoUnwind calls `@unknown`
  call void @unknown()
  call void @ping()
  unreachable
}

define linkonce_odr void @replaceable() { ; proves AANoUnwind ; says linker may replace
  ret void
}

define void @calls_replaceable() { ; doubts AANoUnwind ; says whose body the linker may replace
  call void @replaceable()
  ret void
}

define void @bare() naked { ; says opaque
  unreachable
}

define void @calls_bare() { ; omits AANoReturn
  call void @bare()
  ret void
}

define void @volatile_store(ptr %p) { ; doubts AAWillReturn ; doubts AANoSync
  store volatile i32 0, ptr %p
  ret void
}

define void @plain_store(ptr %p) { ; proves AAWillReturn ; says memory(argmem: write)
  store i32 0, ptr %p
  ret void
}

define i32 @acquires(ptr %p) { ; doubts AANoSync
  %v = load atomic i32, ptr %p acquire, align 4
  ret i32 %v
}

define i32 @reads_global() { ; says only reads memory ; omits memory(none)
  %v = load i32, ptr @g
  ret i32 %v
}

define void @catches_all() personality ptr @personality { ; proves AANoUnwind
  invoke void @unknown() to label %done unwind label %pad
pad:
  %e = landingpad { ptr, i32 } catch ptr null
  ret void
done:
  ret void
}

define void @catches_one() personality ptr @personality { ; doubts AANoUnwind
  invoke void @unknown() to label %done unwind label %pad
pad:
  %e = landingpad { ptr, i32 } catch ptr @g
  ret void
done:
  ret void
}

; Unwinding is a way of coming back.
declare void @throws() willreturn
define void @only_unwinds() { ; proves AAWillReturn ; proves AANoReturn
  call void @throws()
  unreachable
}

define void @exits() { ; doubts AAWillReturn ; proves AANoReturn
  call void @exit(i32 1)
  unreachable
}

define internal void @below_a_root() { ; proves AANoRecurse
  call void @unknown()
  ret void
}

define void @root() norecurse {
  call void @below_a_root()
  ret void
}

define void @clears(ptr %p) { ; proves AANoSync ; proves AAWillReturn
  call void @llvm.memset.p0.i64(ptr %p, i8 0, i64 8, i1 false)
  ret void
}

define void @clears_a_device(ptr %p) { ; doubts AANoSync ; doubts AAWillReturn
  call void @llvm.memset.p0.i64(ptr %p, i8 0, i64 8, i1 true)
  ret void
}
