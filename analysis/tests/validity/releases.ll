; Modules that only some releases read. Each comes after a line with the first and the last of them.

; --- 23-23
@a = global float f0x3DCCCCCD

; --- 23-23
@a = global [3 x double] [double +inf, double -qnan, double +nan(0x1)]

; --- 23-23
@a = global double 0x1.8p1

; --- 23-23
@a = global float 0.1

; --- 14-23
@a = global half 1.5

; --- 23-23
@a = global x86_fp80 1.5

; --- 23-23
@a = global b64 0

; --- 23-23
declare void @f() denormal_fpenv(preservesign, float: ieee|dynamic)

; --- 23-23
declare void @f() nooutline noipa flatten

; --- 23-23
define void @f() prefalign(16) {
  ret void
}

; --- 23-23
declare void @f(ptr dead_on_return(4))

; --- 21-23
declare void @f(ptr dead_on_return)

; --- 23-23
declare void @f() memory(target_mem: read)

; --- 22-23
declare void @f() memory(target_mem0: read)

; --- 21-23
declare void @f() memory(errnomem: write)

; --- 16-23
declare void @f() memory(argmem: read)

; --- 20-23
declare void @f(ptr captures(none))

; --- 15-23
declare void @f(ptr)

; --- 14-23
declare void @f(i8* nocapture) readonly

; --- 14-19
declare void @f(x86_mmx)

; --- 23-23
define void @f() {
  %a = atomicrmw elementwise fadd ptr null, <2 x float> zeroinitializer monotonic
  ret void
}

; --- 23-23
define void @f() {
  %a = atomicrmw fminimumnum ptr null, float 0.0 monotonic
  ret void
}

; --- 23-23
define void @f() {
  %a = sitofp nsz i32 0 to float
  ret void
}

; --- 18-23
define void @f() {
  %a = or disjoint i32 1, 2
  ret void
}

; --- 20-23
define void @f() {
  %a = icmp samesign ult i32 1, 2
  ret void
}

; --- 14-18
@g = global i8 0
@a = global i1 icmp eq (i8* @g, i8* null)

; --- 14-17
@g = global i8 0
@a = global i64 zext (i32 ptrtoint (i8* @g to i32) to i64)

; --- 18-23
define void @f() {
  call void @llvm.trap()
  ret void
}

; --- 14-23
define void @f() {
  %a = call i32 @llvm.pdep.i32(i32 1, i32 2)
  ret void
}
declare i32 @llvm.pdep.i32(i32, i32)

; --- 22-23
define void @f() {
  %a = alloca i8
  call void @llvm.lifetime.start.p0(ptr %a)
  ret void
}
declare void @llvm.lifetime.start.p0(ptr)

; --- 14-23
define void @f() {
  %a = alloca i8
  call void @llvm.lifetime.start.p0i8(i64 1, i8* %a)
  ret void
}
declare void @llvm.lifetime.start.p0i8(i64, i8*)

; --- 14-23
define void @f() {
  %a = alloca i32
  br label %cast
use:
  call void @llvm.lifetime.start.p0i8(i64 4, i8* %b)
  ret void
cast:
  %b = bitcast i32* %a to i8*
  br label %use
end:
  ret void
}
declare void @llvm.lifetime.start.p0i8(i64, i8*)

; --- 18-23
define void @f() {
  %a = call i16 @llvm.convert.to.fp16.f32(float 0.0)
  ret void
}

; --- 16-23
!0 = distinct !DIAssignID()

; --- 23-23
!0 = !DIBasicType(name: "int", line: 1)

; --- 21-23
!0 = !DIBasicType(size: !DIExpression())

; --- 14-22
!0 = !DISubprogram(name: "f", spFlags: 0)

; --- 14-20
!0 = !DISubroutineType(cc: DW_CC_LLVM_OpenCLKernel, types: null)

; --- 23-23
!0 = distinct !DICompileUnit(language: DW_LANG_C, file: !1, dialect: DW_LLVM_LANG_DIALECT_simt)
!1 = !DIFile(filename: "", directory: "")

; --- 22-23
target datalayout = "e-p1(global):64:64"

; --- 16-23
target datalayout = "x"
target datalayout = "e"

; --- 14-20
%t = type opaque
@a = global %t undef

; --- 14-19
define void @f(i32 %a) naked {
  %b = add i32 %a, 1
  unreachable
}

; --- 14-20
define void @f() {
  call amdgpu_kernel void @k()
  ret void
}
declare amdgpu_kernel void @k()

; --- 14-22
define void @f() {
  call ptx_kernel void @k()
  ret void
}
declare ptx_kernel void @k()

; --- 14-22
define void @f() {
  call void @llvm.assume(i1 true) ["nofree"(i8* null)]
  ret void
}
declare void @llvm.assume(i1)

; --- 14-22
define void @f() {
  %a = add i32 1, 1, !noundef !{}
  ret void
}

; --- 14-22
define void @f() {
  %a = load float, float* null, !nofpclass !{i32 0}
  ret void
}

; --- 20-23
define void @f() {
  call void @f() ["tag"(metadata !"text")]
  ret void
}

; --- 20-23
define void @f() {
  %a = call fast { float, float } @g()
  ret void
}
declare { float, float } @g()

; --- 18-23
declare void @f([2 x <vscale x 4 x i32>])

; --- 14-17
declare void @f() "sign-return-address"="some"

; --- 14-19
!named = !{!0}
!0 = !DICompositeType(tag: DW_TAG_structure_type, elements: !{null})

; --- 14-22
define i8* @f() {
  %a = musttail call i8* @f()
  %b = bitcast i8* %a to i8*
  ret i8* %b
}

; --- 22-23
define void @f() {
  %a = alloca i32
  call void @llvm.lifetime.start.p0i8(i64 4, i8* %b)
  %b = bitcast i32* %a to i8*
  ret void
}
declare void @llvm.lifetime.start.p0i8(i64, i8*)

; --- 14-20
declare void @f(label)
