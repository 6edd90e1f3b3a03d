; Each instruction means the same to every analysis.
target datalayout = "e-p:64:64-p1:16:16"
@bytes = addrspace(1) global [200 x i8] zeroinitializer
@table = addrspace(1) constant [2 x i8] c"\05\07"
declare i32 @peek(ptr) memory(argmem: read) nounwind
declare i32 @peek_in_time(ptr) memory(argmem: read) nounwind mustprogress

define i1 @may_be_undef(i32 %x) {
  ; omits the result is always
  %c = icmp eq i32 %x, %x ; says may have any value
  ret i1 %c
}

define i1 @not_undef(i32 noundef %x) {
  %y = add i32 %x, 1
  %c = icmp ule i32 %y, %y ; says is always true, because it compares a value with itself
  ret i1 %c
}

define i32 @branch_on_itself(i32 %x) {
  %c = icmp eq i32 %x, %x
  br i1 %c, label %same, label %other
same:
  ret i32 0
other: ; hint dead-code ; says `%c` compares a value with itself
  ret i32 1
}

define i1 @implied(i8 %x, i8 %y) {
  %c = icmp ult i8 %x, %y
  br i1 %c, label %t, label %f
t:
  %r = icmp ule i8 %x, %y ; says is always true, because of the branch on `%c` ; omits `%x` is
  br i1 %r, label %f, label %dead
dead: ; hint dead-code ; says `%r` is always true, because of the branch on `%c`
  ret i1 false
f:
  ret i1 true
}

define i32 @folded() {
  %a = fptosi float 2.5 to i32 ; says is always 2
  %b = call i32 @llvm.bswap.i32(i32 %a) ; says is always 33554432
  %c = add i32 %b, ptrtoint (ptr getelementptr (i32, ptr null, i32 1) to i32) ; says is always 33554436
  ret i32 %c
}

define i32 @payload_of_nan() {
  %a = bitcast float 0x7FF8000000000000 to i32 ; says is always 2143289344
  %u = bitcast <2 x i16> <i16 1, i16 undef> to i32 ; says may have any value
  %s = xor i32 %a, %u
  ret i32 %s
}

define i1 @denormal_is_kept() {
  %c = fcmp oeq float 0x36A0000000000000, 0.0 ; says is always false
  ret i1 %c
}

define i1 @denormal_may_be_flushed() "denormal-fp-math"="dynamic" {
  %c = fcmp oeq float 0x36A0000000000000, 0.0 ; says may have any value
  ret i1 %c
}

define i1024 @widest(i1024 %x) {
  %r = and i1024 %x, 7 ; says is in [0, 8)
  ret i1024 %r
}

define void @too_wide() {
entry:
  br label %loop
loop: ; says Loop: unknown ; omits Trip count
  %i = phi i1025 [ 0, %entry ], [ %next, %loop ]
  %next = add i1025 %i, 3 ; omits AAValueConstantRange
  %more = icmp ne i1025 %next, -5
  br i1 %more, label %loop, label %exit
exit:
  ret void
}

define void @volatile_matrix(ptr %p) {
  ; doubts AANoSync makes a volatile access ; proves AAWillReturn
  %v = call <4 x i32> @llvm.matrix.column.major.load.v4i32.i64(ptr %p, i64 2, i1 true, i32 2, i32 2)
  ret void
}

define void @plain_matrix(ptr %p) {
  ; proves AANoSync
  %v = call <4 x i32> @llvm.matrix.column.major.load.v4i32.i64(ptr %p, i64 2, i1 false, i32 2, i32 2) ; hint dead-code
  ret void
}

define void @volatile_pattern(ptr %p) {
  ; doubts AAWillReturn makes a volatile store
  call void @llvm.experimental.memset.pattern.p0.i32.i64(ptr %p, i32 1, i64 4, i1 true)
  ret void
}

define void @volatile_buffer(ptr addrspace(8) %p) {
  ; doubts AANoSync makes a volatile access
  %v = call i32 @llvm.amdgcn.raw.ptr.buffer.load.i32(ptr addrspace(8) %p, i32 0, i32 0, i32 -2147483648)
  ret void
}

define void @volatile_in_loop(ptr noalias %p, ptr noalias %q) {
entry:
  br label %loop
loop: ; says Parallelism: unknown ; says is volatile
  %i = phi i64 [ 0, %entry ], [ %next, %loop ]
  %v = call <4 x i32> @llvm.matrix.column.major.load.v4i32.i64(ptr %p, i64 2, i1 true, i32 2, i32 2)
  %slot = getelementptr inbounds <4 x i32>, ptr %q, i64 %i
  store <4 x i32> %v, ptr %slot
  %next = add i64 %i, 1
  %more = icmp ult i64 %next, 100
  br i1 %more, label %loop, label %exit
exit:
  ret void
}

define i32 @acquires(ptr %flag) {
  ; omits memory(argmem
  %f = load atomic i32, ptr %flag acquire, align 4
  ret i32 %f
}

define i32 @orders_only_its_address(ptr %flag) {
  ; says memory(argmem: readwrite)
  %f = load atomic i32, ptr %flag monotonic, align 4
  ret i32 %f
}

define i8 @masked(ptr %p) {
  ; says memory(argmem: read)
  %q = call ptr @llvm.ptrmask.p0.i64(ptr %p, i64 -16)
  %v = load i8, ptr %q
  ret i8 %v
}

define i32 @polls(ptr %flag) {
  %f = load atomic i32, ptr %flag unordered, align 4
  ret i32 %f
}

define void @spins_on_atomic(ptr %flag) mustprogress {
  ; doubts AAWillReturn
  br label %spin
spin:
  %f = load atomic i32, ptr %flag unordered, align 4
  %set = icmp ne i32 %f, 0
  br i1 %set, label %exit, label %spin
exit:
  ret void
}

define void @spins_on_callee(ptr %flag) mustprogress {
  ; doubts AAWillReturn
  br label %spin
spin:
  %f = call i32 @polls(ptr %flag)
  %set = icmp ne i32 %f, 0
  br i1 %set, label %exit, label %spin
exit:
  ret void
}

define void @spins_on_plain_load(ptr %flag) mustprogress {
  ; proves AAWillReturn
  br label %spin
spin:
  %f = load i32, ptr %flag
  %set = icmp ne i32 %f, 0
  br i1 %set, label %exit, label %spin
exit:
  ret void
}

define i32 @callee_may_spin(ptr %p) mustprogress {
  ; doubts AAWillReturn
  %v = call i32 @peek(ptr %p)
  ret i32 %v
}

define i32 @callee_may_not_spin(ptr %p) mustprogress {
  ; proves AAWillReturn
  %v = call i32 @peek_in_time(ptr %p)
  ret i32 %v
}

define void @index_wraps() {
entry:
  %base = getelementptr i8, ptr addrspace(1) @bytes, i32 65537
  br label %loop
loop: ; says dependent: the `store` ; says 1 iteration later
  %i = phi i16 [ 0, %entry ], [ %next, %loop ]
  %from = getelementptr inbounds i8, ptr addrspace(1) @bytes, i16 %i
  %to = getelementptr inbounds i8, ptr addrspace(1) %base, i16 %i
  %v = load i8, ptr addrspace(1) %from
  store i8 %v, ptr addrspace(1) %to
  %next = add nuw nsw i16 %i, 1
  %more = icmp ult i16 %next, 100
  br i1 %more, label %loop, label %exit
exit:
  ret void
}

define i8 @offsets_add_up_and_wrap() {
  %a = getelementptr i8, ptr addrspace(1) @table, i16 32767
  %b = getelementptr i8, ptr addrspace(1) %a, i16 32767
  %c = getelementptr i8, ptr addrspace(1) %b, i16 3
  %v = load i8, ptr addrspace(1) %c ; says is always 7
  ret i8 %v
}

define void @address_is_poison(ptr %a, i64 %n) {
entry:
  %half = lshr exact i64 %n, 1
  %low = and i64 %n, 1
  %odd = icmp ne i64 %low, 0
  br label %loop
loop: ; says Parallelism: unknown
  %i = phi i64 [ 0, %entry ], [ %next, %latch ]
  br i1 %odd, label %write, label %latch
write:
  %p = getelementptr inbounds i32, ptr %a, i64 %half
  store i32 0, ptr %p
  br label %latch
latch:
  %next = add nuw nsw i64 %i, 1
  %more = icmp ult i64 %next, 10
  br i1 %more, label %loop, label %exit
exit:
  ret void
}

define void @address_is_defined(ptr %a, i64 %n) {
entry:
  %half = lshr exact i64 %n, 1
  %low = and i64 %n, 1
  %even = icmp eq i64 %low, 0
  br label %loop
loop: ; says dependent: the `store`
  %i = phi i64 [ 0, %entry ], [ %next, %latch ]
  br i1 %even, label %write, label %latch
write:
  %p = getelementptr inbounds i32, ptr %a, i64 %half
  store i32 0, ptr %p
  br label %latch
latch:
  %next = add nuw nsw i64 %i, 1
  %more = icmp ult i64 %next, 10
  br i1 %more, label %loop, label %exit
exit:
  ret void
}
