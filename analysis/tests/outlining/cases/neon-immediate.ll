; The shift must be a constant, though it is not marked `immarg`.
target triple = "aarch64-linux-gnu"
define <4 x i32> @a(<4 x i32> %x, <4 x i32> %y) {
  %s = add <4 x i32> %x, %y
  %m = mul <4 x i32> %s, %y
  %r = call <4 x i32> @llvm.aarch64.neon.sqshlu.v4i32(<4 x i32> %m, <4 x i32> splat (i32 3))
  %t = add <4 x i32> %r, %s
  ret <4 x i32> %t
}
define <4 x i32> @b(<4 x i32> %x, <4 x i32> %y) {
  %s = add <4 x i32> %x, %y
  %m = mul <4 x i32> %s, %y
  %r = call <4 x i32> @llvm.aarch64.neon.sqshlu.v4i32(<4 x i32> %m, <4 x i32> splat (i32 5))
  %t = add <4 x i32> %r, %s
  ret <4 x i32> %t
}
