; The annotation makes both functions kernels, so neither may call the other.
target triple = "nvptx64-nvidia-cuda"

define void @blend_a(ptr %out, i32 %x, i32 %y) {
  %p = mul i32 %x, %y
  %q = add i32 %p, %x
  %r = xor i32 %q, %y
  store i32 %r, ptr %out
  ret void
}

define void @blend_b(ptr %out, i32 %x, i32 %y) {
  %p = mul i32 %x, %y
  %q = add i32 %p, %x
  %r = xor i32 %q, %y
  store i32 %r, ptr %out
  ret void
}

!nvvm.annotations = !{!0, !1}
!0 = !{ptr @blend_a, !"kernel", i32 1}
!1 = !{ptr @blend_b, !"kernel", i32 1}
