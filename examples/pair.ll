; A rewrite that keeps a flag which it should drop. Try `ll-analyzer refine examples/pair.ll`.

define i32 @src(i32 %x) {
  %a = add nsw i32 %x, 100
  %b = add nsw i32 %a, -1
  %c = add i32 %b, 1
  ret i32 %c
}

define i32 @tgt(i32 %x) {
  %c = add nuw nsw i32 %x, 100
  ret i32 %c
}
