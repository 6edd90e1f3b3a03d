; Bits, classes, poison, flags and memory, each beside the nearest case of which less is known.
target datalayout = "e-m:e-i64:64-n8:16:32:64-S128"

@never = internal global i32 7
@sometimes = internal global i32 7
declare void @use(...)
declare ptr @malloc(i64)

define void @integers(i8 %x, i8 %y, i8 noundef %n, i32 %w) {
  %odd = or i8 %x, 1 ; says Bits: is `???????1`
  %zero = icmp eq i8 %odd, 4 ; says Simplifies: to `false`, because `%odd` is `???????1`
  %five = icmp eq i8 %odd, 5 ; omits Simplifies
  %sum = add i8 %x, %y ; omits Flags
  %back = sub i8 %sum, %y ; says Simplifies: to `%x`
  %power = shl nuw i8 1, %y ; says is a power of two ; says `nuw` is proven ; says shifts by its width or more
  %signs = ashr i32 %w, 20 ; omits Simplifies
  %mixed = xor i32 %signs, 5 ; omits Simplifies
  %wide = zext i8 %x to i32
  %next = add nsw i32 %wide, 1 ; says `nsw` is proven; `nuw` is provable but absent
  %risky = add nsw i32 %w, 1 ; says `nsw` is only promised ; says Poison: possible, if `%risky` breaks its `nsw`
  %low = and i8 %n, 15
  %high = sub i8 %n, %low ; says `nuw` and `nsw` are provable but absent
  %part = and i8 %x, 15
  %rest = sub i8 %x, %part ; omits Flags
  %times = mul i32 %w, 3 ; says Demanded bits: only `(24 × 0)11111111`
  %byte = trunc i32 %times to i8
  call void (...) @use(i1 %zero, i1 %five, i8 %back, i8 %power, i32 %mixed, i32 %next, i32 %risky, i8 %high, i8 %rest, i8 %byte)
  ret void
}

define void @undefined(i8 %x, i8 noundef %n) {
  %a = freeze i8 %x ; omits Simplifies
  %b = freeze i8 %n ; says Simplifies: to `%n`
  %poison = add nsw i8 %x, 1
  %same = sub i8 %poison, 1 ; says Simplifies: to `%x`
  %safe = add i8 %x, 1 ; omits Simplifies
  call void (...) @use(i8 %a, i8 %b, i8 %same, i8 %safe)
  ret void
}

define void @implied(i32 %a, i32 %b, i32 %c) {
  %ab = icmp ult i32 %a, %b
  br i1 %ab, label %first, label %exit
first:
  %bc = icmp ule i32 %b, %c
  br i1 %bc, label %second, label %exit
second:
  %ac = icmp ult i32 %a, %c ; says Simplifies: to `true`, given the branch on `%bc`
  %signed = icmp slt i32 %a, %c ; omits Simplifies
  call void (...) @use(i1 %ac, i1 %signed)
  br label %exit
exit:
  ret void
}

define void @floats(float %x, i8 %n, <2 x i8> %v) {
  %f = uitofp i8 %n to float ; says is never NaN, nor infinite, nor below zero
  %root = call float @llvm.sqrt.f32(float %f) ; says is never NaN
  %any = call float @llvm.sqrt.f32(float %x) ; omits never NaN
  %lanes = and <2 x i8> %v, <i8 0, i8 6> ; says lane 0 is 0; lane 1 is `00000??0`
  call void (...) @use(float %root, float %any, <2 x i8> %lanes)
  ret void
}

define void @memory(ptr noalias %p, ptr %q, i64 %i) {
  store i32 7, ptr %p ; says Dead store: nothing reads it before the `store` overwrites it
  store i32 8, ptr %p ; omits Dead store
  store i32 9, ptr %q
  %a = load i32, ptr %p ; says Reads: the `store` of `8` ; says Simplifies: to `8`
  %here = getelementptr inbounds i32, ptr %q, i64 %i
  %there = getelementptr inbounds i8, ptr %here, i64 4 ; says Points: into the argument `%q`
  store i32 1, ptr %here
  store i32 2, ptr %there
  %b = load i32, ptr %here ; says Simplifies: to `1`
  %c = load i32, ptr %q ; says whatever is left by the `store` ; omits Simplifies
  %heap = call ptr @malloc(i64 8)
  %field = getelementptr i8, ptr %heap, i64 4 ; says Points: to offset 4 of the allocation `%heap`, of size 8
  store i32 3, ptr %field
  store i32 4, ptr @sometimes
  call void (...) @use()
  %d = load i32, ptr %field ; says Simplifies: to `3`
  %e = load i32, ptr @never ; says internal and never written ; says Simplifies: to `7`
  %f = load i32, ptr @sometimes ; says whatever is left by the call of `@use` ; omits Simplifies
  call void (...) @use(i32 %a, i32 %b, i32 %c, i32 %d, i32 %e, i32 %f)
  ret void
}

define void @trips(ptr %p) {
entry:
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %loop ] ; says 00`, as is all that its live edges bring
  %own = getelementptr i8, ptr %p, i64 %i
  %old = load i32, ptr %own ; omits Simplifies ; says whatever is left by
  %next = add i64 %i, 4
  %ahead = getelementptr i8, ptr %p, i64 %next
  store i32 0, ptr %ahead ; omits Dead store
  %more = call i1 @again(i32 %old)
  br i1 %more, label %loop, label %exit
exit:
  ret void
}
declare i1 @again(i32) memory(none)

define i32 @named(i32 %0) !dbg !3 {
  %2 = or i32 %0, 1
    #dbg_value(i32 %2, !4, !DIExpression(), !5)
  %3 = and i32 %2, 1 ; says `%2` (`odd`)
  ret i32 %3
}

!llvm.module.flags = !{!0}
!llvm.dbg.cu = !{!1}
!0 = !{i32 2, !"Debug Info Version", i32 3}
!1 = distinct !DICompileUnit(language: DW_LANG_C, file: !2)
!2 = !DIFile(filename: "a.c", directory: "/")
!3 = distinct !DISubprogram(name: "named", file: !2, unit: !1, type: !6, spFlags: DISPFlagDefinition)
!4 = !DILocalVariable(name: "odd", scope: !3)
!5 = !DILocation(line: 1, scope: !3)
!6 = !DISubroutineType(types: !{})
