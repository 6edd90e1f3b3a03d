; A helper number that is a parameter needs `callx`, which Linux does not load.
target triple = "bpfel"

define i64 @by_time(i64 %x) {
  %v = call i64 inttoptr (i64 5 to ptr)()
  %m = mul i64 %v, %x
  %s = xor i64 %m, %v
  %r = add i64 %s, %x
  ret i64 %r
}

define i64 @by_chance(i64 %x) {
  %v = call i64 inttoptr (i64 7 to ptr)()
  %m = mul i64 %v, %x
  %s = xor i64 %m, %v
  %r = add i64 %s, %x
  ret i64 %r
}
