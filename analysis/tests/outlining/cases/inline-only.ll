; C's `inline __attribute__((always_inline))` before any pass: no object defines the callees.
@g = global i32 0
define available_externally i32 @inc(i32 %x) alwaysinline {
  %r = add i32 %x, 1
  ret i32 %r
}
define available_externally i32 @dbl(i32 %x) alwaysinline {
  %r = shl i32 %x, 1
  ret i32 %r
}
define i32 @main() {
  %a = load i32, ptr @g
  %b = add i32 %a, 3
  %c = call i32 @inc(i32 %b)
  store i32 %c, ptr @g
  fence seq_cst
  %d = load i32, ptr @g
  %e = add i32 %d, 3
  %f = call i32 @dbl(i32 %e)
  store i32 %f, ptr @g
  ret i32 %f
}
