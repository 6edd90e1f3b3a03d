; `llvm.va_copy` copies 8 bytes in a `win64cc` function, and 24 in a C one.
target triple = "x86_64-unknown-linux-gnu"
%cursor = type { ptr, i64, i64 }
@first = global %cursor { ptr null, i64 7, i64 0 }
@second = global %cursor { ptr null, i64 7, i64 0 }
@source = global %cursor zeroinitializer

define win64cc i64 @one(i32 %n, ...) {
  call void @llvm.va_start.p0(ptr @source)
  call void @llvm.va_copy.p0(ptr @first, ptr @source)
  call void @llvm.va_end.p0(ptr @first)
  call void @llvm.va_end.p0(ptr @source)
  %tag = load i64, ptr getelementptr (i8, ptr @first, i64 8)
  ret i64 %tag
}

define win64cc i64 @two(i32 %n, ...) {
  call void @llvm.va_start.p0(ptr @source)
  call void @llvm.va_copy.p0(ptr @second, ptr @source)
  call void @llvm.va_end.p0(ptr @second)
  call void @llvm.va_end.p0(ptr @source)
  %tag = load i64, ptr getelementptr (i8, ptr @second, i64 8)
  ret i64 %tag
}

define i32 @main() {
  %a = call win64cc i64 (i32, ...) @one(i32 1, i32 5)
  %b = call win64cc i64 (i32, ...) @two(i32 1, i32 6)
  %sum = add i64 %a, %b
  %r = trunc i64 %sum to i32
  ret i32 %r
}
