; `longjmp` comes back into the host's frame, so no call from it may be `tail`.
@buf = global [64 x i64] zeroinitializer, align 16
@g = global i32 0
@three = global i32 3
declare i32 @_setjmp(ptr) returns_twice
declare void @longjmp(ptr, i32)
declare i32 @__gcc_personality_v0(...)
define void @jump(i32 %x) noinline {
  call void @longjmp(ptr @buf, i32 1)
  ret void
}
define i32 @a() noinline personality ptr @__gcc_personality_v0 {
entry:
  %k0 = load volatile i32, ptr @three
  %k1 = load volatile i32, ptr @three
  %k2 = load volatile i32, ptr @three
  %k3 = load volatile i32, ptr @three
  %k4 = load volatile i32, ptr @three
  %k5 = load volatile i32, ptr @three
  %k6 = load volatile i32, ptr @three
  %k7 = load volatile i32, ptr @three
  %k8 = load volatile i32, ptr @three
  %k9 = load volatile i32, ptr @three
  %k10 = load volatile i32, ptr @three
  %k11 = load volatile i32, ptr @three
  %r = invoke i32 @_setjmp(ptr @buf) returns_twice to label %ok unwind label %pad
pad:
  %l = landingpad { ptr, i32 } cleanup
  resume { ptr, i32 } %l
ok:
  %c = icmp eq i32 %r, 0
  br i1 %c, label %first, label %second
second:
  %t0 = add i32 %k0, 6
  %t1 = add i32 %k1, %t0
  %t2 = add i32 %k2, %t1
  %t3 = add i32 %k3, %t2
  %t4 = add i32 %k4, %t3
  %t5 = add i32 %k5, %t4
  %t6 = add i32 %k6, %t5
  %t7 = add i32 %k7, %t6
  %t8 = add i32 %k8, %t7
  %t9 = add i32 %k9, %t8
  %t10 = add i32 %k10, %t9
  %t11 = add i32 %k11, %t10
  ret i32 %t11
first:
  %v = load volatile i32, ptr @g
  %m = mul i32 %v, 7
  call void @jump(i32 %m)
  %w = load volatile i32, ptr @g
  %s = add i32 %w, %m
  ret i32 %s
}
define i32 @b() {
  store i32 1, ptr @g
  %v = load volatile i32, ptr @g
  %m = mul i32 %v, 7
  call void @jump(i32 %m)
  %w = load volatile i32, ptr @g
  %s = add i32 %w, %m
  ret i32 %s
}
define i32 @main() {
  %r = call i32 @a()
  ret i32 %r
}
