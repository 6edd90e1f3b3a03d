; A fact crosses into another function, or past an instruction, only if it means the same there.
target datalayout = "e-p5:32:32-i64:64"

@bound = dso_local constant i32 1
@interposable = constant i32 1
declare ptr @get()
declare void @free(ptr)
declare void @keep(ptr) nofree nosync

define i32 @reads_constants() {
  %a = load i32, ptr @bound ; says is always 1
  %b = load i32, ptr @interposable ; omits is always
  %r = add i32 %a, %b
  ret i32 %r
}

define internal i1 @is_null(ptr %p) { ; %p omits dereferenceable
  %c = icmp eq ptr %p, null ; omits is always
  ret i1 %c
}

define internal i1 @is_null_alike(ptr %p) null_pointer_is_valid { ; %p says dereferenceable(4)
  %c = icmp eq ptr %p, null ; omits is always
  ret i1 %c
}

define i1 @null_is_an_address(ptr %p) null_pointer_is_valid {
  store i32 0, ptr %p
  %a = call i1 @is_null(ptr %p)
  %b = call i1 @is_null_alike(ptr %p)
  %r = and i1 %a, %b
  ret i1 %r
}

define i32 @lives_twice() { ; omits the result is
  %a = alloca i32
  call void @llvm.lifetime.start.p0(ptr %a)
  store i32 5, ptr %a
  %first = load i32, ptr %a ; says is always 5
  call void @llvm.lifetime.end.p0(ptr %a)
  call void @llvm.lifetime.start.p0(ptr %a)
  %second = load i32, ptr %a ; omits is always
  %r = add i32 %first, %second
  ret i32 %r
}

define void @frees_its_own() nofree nosync {
  %p = call noundef dereferenceable(8) ptr @get() ; omits AADereferenceable
  call void @free(ptr %p)
  ret void
}

define void @frees_nothing() {
  %p = call noundef dereferenceable(8) ptr @get() nofree nosync ; says AADereferenceable
  call void @keep(ptr %p)
  ret void
}

define i64 @reaches_its_variable_through_a_cast() { ; says the result is always 3
  %i = alloca i64, addrspace(5)
  %i.ascast = addrspacecast ptr addrspace(5) %i to ptr
  store i64 3, ptr %i.ascast
  %now = load i64, ptr %i.ascast
  ret i64 %now
}

define i64 @lets_the_cast_escape() { ; omits the result is always
  %i = alloca i64, addrspace(5)
  %i.ascast = addrspacecast ptr addrspace(5) %i to ptr
  store i64 3, ptr %i.ascast
  call void @keep(ptr %i.ascast)
  %now = load i64, ptr addrspace(5) %i
  ret i64 %now
}

!llvm.module.flags = !{!0}
!0 = !{i32 1, !"SemanticInterposition", i32 1}
