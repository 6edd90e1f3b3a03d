; Without the attribute, the registers that held the key are not cleared.
target triple = "x86_64-unknown-linux-gnu"

define i32 @seal(i32 %x, ptr %key, ptr %log) "zero-call-used-regs"="used-gpr" {
  store volatile i8 1, ptr %log
  %k = load i32, ptr %key
  %a = xor i32 %x, %k
  %b = mul i32 %a, %k
  %c = lshr i32 %b, 7
  %d = xor i32 %c, %b
  ret i32 %d
}

define i32 @open(i32 %x, ptr %key, i32 %nonce) "zero-call-used-regs"="used-gpr" {
  %y = sub i32 %x, %nonce
  %k = load i32, ptr %key
  %a = xor i32 %y, %k
  %b = mul i32 %a, %k
  %c = lshr i32 %b, 7
  %d = xor i32 %c, %b
  ret i32 %d
}
