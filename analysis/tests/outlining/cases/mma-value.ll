; PowerPC cannot pass an accumulator.
target triple = "powerpc64le-unknown-linux-gnu"

define void @outer_f32(ptr %a, ptr %b, <16 x i8> %v) "target-cpu"="pwr10" {
  %acc = call <512 x i1> @llvm.ppc.mma.xvf32ger(<16 x i8> %v, <16 x i8> %v)
  store <512 x i1> %acc, ptr %a, align 64
  %second = getelementptr i8, ptr %b, i64 64
  store <512 x i1> %acc, ptr %second, align 64
  store i32 1, ptr %b
  ret void
}

define void @outer_i8(ptr %a, ptr %b, <16 x i8> %v) "target-cpu"="pwr10" {
  %acc = call <512 x i1> @llvm.ppc.mma.xvi8ger4(<16 x i8> %v, <16 x i8> %v)
  store <512 x i1> %acc, ptr %a, align 64
  %second = getelementptr i8, ptr %b, i64 64
  store <512 x i1> %acc, ptr %second, align 64
  store i32 1, ptr %b
  ret void
}
