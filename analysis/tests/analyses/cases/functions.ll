@g = global i32 0
@c = constant i32 7
declare void @unknown()
declare void @quiet() nounwind nosync nofree willreturn nocallback
declare void @exit(i32) noreturn nounwind
declare i32 @personality(...)

define i32 @leaf(i32 %x) {
  ; says AANoUnwind known ; says AAWillReturn known ; says AANoRecurse known ; says memory(none)
  %v = load i32, ptr @c
  %r = add i32 %x, %v
  ret i32 %r
}

define void @calls_unknown() {
  ; says AANoUnwind not proven calls `@unknown` (line 17), which is only declared, without `nounwind`
  call void @unknown()
  ret void
}

define void @two_calls_away() {
  ; says AANoFree not proven calls `@calls_unknown` (line 23), which calls `@unknown` (line 17)
  call void @calls_unknown()
  ret void
}

define void @calls_quiet() { ; says AANoRecurse known ; says AANoSync known ; says AAWillReturn known
  call void @quiet()
  ret void
}

; Optimism proves `nounwind` of a cycle, and must not prove that it ends.
define i1 @even(i32 %n) {
  ; says AANoUnwind holds ; says `@odd` ; says AAWillReturn not proven ; says AANoRecurse not proven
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

define void @ping() { ; says AANoReturn holds
  call void @pong()
  unreachable
}

define void @pong() { ; says AANoUnwind not proven calls `@unknown`
  call void @unknown()
  call void @ping()
  unreachable
}

define linkonce_odr void @replaceable() { ; says AANoUnwind known ; says linker may replace
  ret void
}

define void @calls_replaceable() { ; says AANoUnwind not proven ; says whose body the linker may replace
  call void @replaceable()
  ret void
}

define void @bare() naked { ; says opaque
  unreachable
}

define void @calls_bare() { ; says AANoReturn not proven
  call void @bare()
  ret void
}

define void @volatile_store(ptr %p) { ; says AAWillReturn not proven ; says AANoSync not proven
  store volatile i32 0, ptr %p
  ret void
}

define void @plain_store(ptr %p) { ; says AAWillReturn known ; says memory(argmem: write)
  store i32 0, ptr %p
  ret void
}

define i32 @acquires(ptr %p) { ; says AANoSync not proven
  %v = load atomic i32, ptr %p acquire, align 4
  ret i32 %v
}

define i32 @reads_global() { ; says only reads memory ; omits memory(none)
  %v = load i32, ptr @g
  ret i32 %v
}

define void @catches_all() personality ptr @personality { ; says AANoUnwind known
  invoke void @unknown() to label %done unwind label %pad
pad:
  %e = landingpad { ptr, i32 } catch ptr null
  ret void
done:
  ret void
}

define void @catches_one() personality ptr @personality { ; says AANoUnwind not proven
  invoke void @unknown() to label %done unwind label %pad
pad:
  %e = landingpad { ptr, i32 } catch ptr @g
  ret void
done:
  ret void
}

; Unwinding is a way of coming back.
declare void @throws() willreturn
define void @only_unwinds() { ; says AAWillReturn known ; says AANoReturn known
  call void @throws()
  unreachable
}

define void @exits() { ; says AAWillReturn not proven ; says AANoReturn known
  call void @exit(i32 1)
  unreachable
}

define internal void @below_a_root() { ; says AANoRecurse known
  call void @unknown()
  ret void
}

define void @root() norecurse {
  call void @below_a_root()
  ret void
}

define void @clears(ptr %p) { ; says AANoSync known ; says AAWillReturn known
  call void @llvm.memset.p0.i64(ptr %p, i8 0, i64 8, i1 false)
  ret void
}

define void @clears_a_device(ptr %p) { ; says AANoSync not proven ; says AAWillReturn not proven
  call void @llvm.memset.p0.i64(ptr %p, i8 0, i64 8, i1 true)
  ret void
}
