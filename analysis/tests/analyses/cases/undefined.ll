@fixed = constant i32 1
@variable = global i32 1
declare void @needs(ptr nonnull noundef)
declare void @tolerates(ptr nonnull)
declare fastcc void @fast()
declare i32 @personality(...)
declare void @unknown()

define void @null_access(ptr %p) {
  store volatile i32 1, ptr null
  store i32 1, ptr addrspace(1) null
  %none = icmp eq ptr %p, null
  br i1 %none, label %yes, label %no
yes:
  %field = getelementptr inbounds i8, ptr %p, i64 8
  store i32 1, ptr %field ; warning undefined-behavior
  ret void
no:
  store i32 1, ptr %p
  ret void
}

define void @null_is_valid() null_pointer_is_valid {
  store i32 1, ptr null
  %field = getelementptr inbounds i8, ptr null, i64 8
  call void @needs(ptr %field)
  ret void
}

define i32 @divisions(i32 %x, i1 %c) {
  %maybe = zext i1 %c to i32
  %a = udiv i32 %x, %maybe
  %zero = and i32 %x, 0
  %b = sdiv i32 %a, %zero ; warning undefined-behavior
  ret i32 %b
}

define void @branches() {
  %wraps = add i8 127, 1
  %a = icmp slt i8 %wraps, 0
  br i1 %a, label %next, label %next
next:
  %poison = add nsw i8 127, 1
  %b = icmp slt i8 %poison, 0
  br i1 %b, label %done, label %done ; warning undefined-behavior
done:
  ret void
}

define void @calls() {
  call void @tolerates(ptr null)
  call void @needs(ptr null) ; warning undefined-behavior
  call void @needs(ptr poison) ; warning undefined-behavior
  call fastcc void @fast()
  call void @fast() ; warning undefined-behavior
  store i32 2, ptr @variable
  store i32 2, ptr @fixed ; warning undefined-behavior
  ret void
}

define void @returns() noreturn {
  ret void ; warning undefined-behavior
}

define void @resumes() nounwind personality ptr @personality {
  invoke void @unknown() to label %done unwind label %pad
done:
  ret void
pad:
  %e = landingpad { ptr, i32 } cleanup
  resume { ptr, i32 } %e ; warning undefined-behavior
}

define void @writes() memory(none) {
  store i32 2, ptr @variable ; warning undefined-behavior
  ret void
}

define void @promised() willreturn {
  br label %spin
spin: ; hint endless-loop ; warning undefined-behavior
  br label %spin
}

define void @may_unwind() willreturn {
  br label %spin
spin: ; hint endless-loop
  call void @unknown()
  br label %spin
}

define void @idle() mustprogress {
  br label %spin
spin: ; hint endless-loop ; warning undefined-behavior
  br label %spin
}

define void @polls(ptr %p) mustprogress {
  br label %spin
spin: ; hint endless-loop
  store volatile i32 0, ptr %p
  br label %spin
}
