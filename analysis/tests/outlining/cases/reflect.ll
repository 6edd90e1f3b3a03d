; The argument of `__nvvm_reflect` must be a constant string.
target triple = "nvptx64-nvidia-cuda"

@ftz = private constant [11 x i8] c"__CUDA_FTZ\00"
@arch = private constant [12 x i8] c"__CUDA_ARCH\00"
declare i32 @__nvvm_reflect(ptr)

define i32 @by_ftz(i32 %x) {
  %v = call i32 @__nvvm_reflect(ptr @ftz)
  %m = mul i32 %v, %x
  %s = xor i32 %m, %v
  %r = add i32 %s, %x
  ret i32 %r
}

define i32 @by_arch(i32 %x) {
  %v = call i32 @__nvvm_reflect(ptr @arch)
  %m = mul i32 %v, %x
  %s = xor i32 %m, %v
  %r = add i32 %s, %x
  ret i32 %r
}
