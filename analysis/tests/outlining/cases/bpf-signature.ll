; A BPF function has at most five arguments and one result.
target triple = "bpfel"

define i64 @hash_in(i64 %a, i64 %b, i64 %c, i64 %d) {
  %p = mul i64 %a, 31
  %q = xor i64 %p, %b
  %r = add i64 %q, 7
  %s = mul i64 %r, %c
  %t = and i64 %s, 1023
  %u = sub i64 %t, %d
  ret i64 %u
}

define i64 @hash_out(i64 %a, i64 %b, i64 %c, i64 %d) {
  %p = mul i64 %a, 37
  %q = xor i64 %p, %b
  %r = add i64 %q, 11
  %s = mul i64 %r, %c
  %t = and i64 %s, 4095
  %u = sub i64 %t, %d
  ret i64 %u
}
