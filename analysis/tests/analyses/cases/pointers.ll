@slot = global ptr null
@table = global [4 x i64] zeroinitializer, align 16
@maybe = extern_weak global i8
declare void @unknown()
declare void @take(ptr)

define i32 @reads(ptr %p) {
  ; %p proves AANoCapture ; %p says `readonly` ; %p proves AANonNull ; %p says `align 4`
  ; %p says `dereferenceable(4)` ; %p proves AANoUndef
  %v = load i32, ptr %p, align 4
  ret i32 %v
}

define i32 @reads_later(ptr %p) { ; %p omits AANonNull ; %p omits AAAlign
  call void @unknown()
  %v = load i32, ptr %p, align 4
  ret i32 %v
}

define i32 @null_is_valid(ptr %p) null_pointer_is_valid { ; %p omits AANonNull
  %v = load i32, ptr %p
  ret i32 %v
}

define i32 @reads_volatile(ptr %p) { ; %p omits AANonNull ; %p doubts AANoCapture
  %v = load volatile i32, ptr %p
  ret i32 %v
}

define void @keeps(ptr %p) { ; %p doubts AANoCapture the function stores it in memory
  store ptr %p, ptr @slot
  ret void
}

define void @hands_on(ptr %p) { ; %p says calls `@keeps` (line 37), which stores it in memory (line 31)
  %q = getelementptr i8, ptr %p, i64 1
  call void @keeps(ptr %q)
  ret void
}

define ptr @same(ptr %p) { ; says always returns `%p` ; %p says only by being returned
  ret ptr %p
}

define void @through_a_result(ptr %p) { ; %p doubts AANoCapture
  %q = call ptr @same(ptr %p)
  call void @take(ptr %q)
  ret void
}

define ptr @copy(ptr byval(i32) %p) { ; omits AAReturnedValues
  ret ptr %p ; warning returned-alloca
}

define ptr @entry() { ; says the result is `nonnull` ; says the result is `align 8`
  ret ptr getelementptr inbounds (i8, ptr @table, i64 8)
}

define ptr @weak_entry() { ; doubts AANonNull
  ret ptr @maybe
}

define internal void @gets_table(ptr %p) { ; %p says `dereferenceable(32)` at every call site
  call void @take(ptr %p)
  ret void
}

define internal void @gets_copy(ptr byval(i64) %p) { ; %p omits at every call site
  call void @take(ptr %p)
  ret void
}

define internal void @escapes(ptr %p) { ; %p omits at every call site
  call void @take(ptr %p)
  ret void
}

define void @passes() {
  call void @gets_table(ptr @table)
  call void @gets_copy(ptr byval(i64) @table)
  call void @escapes(ptr @table)
  call void @take(ptr @escapes)
  ret void
}

define i32 @defined(i32 noundef %x) { ; proves AANoUndef
  %r = add i32 %x, 1
  ret i32 %r
}

define i32 @may_be_poison(i32 noundef %x) { ; doubts AANoUndef
  %r = add nsw i32 %x, 1
  ret i32 %r
}

declare void @fills(ptr captures(none) writeonly)

define void @only_fills(ptr %p) { ; %p says `writeonly`
  call void @fills(ptr %p)
  ret void
}

define void @fills_with_a_bundle(ptr %p) { ; %p omits `writeonly`
  call void @fills(ptr %p) [ "inspects"() ]
  ret void
}

; In the way that clang keeps a reference, the load is poison if the caller breaks the promise.
define ptr @reference(ptr noundef %p) { ; says memory(none) ; never-proves AANoUndef
  ; %p says Written: `noundef`
  %slot = alloca ptr
  store ptr %p, ptr %slot
  %again = load ptr, ptr %slot, !nonnull !{} ; omits AANoUndef
  ret ptr %again
}

define i32 @reads_reference(ptr %p) { ; says memory(argmem: read) ; %p proves AANoCapture
  %slot = alloca ptr
  store ptr %p, ptr %slot
  %again = load ptr, ptr %slot, !nonnull !{}
  %v = load i32, ptr %again
  ret i32 %v
}
