; ll-analyzer: allow(similar-region)
; A barrier behind a test of the thread's number, and the nearest ones that all threads reach.
target triple = "nvptx64-nvidia-cuda"

define ptx_kernel void @first_threads(ptr %p, i32 %n) {
  %tid = call i32 @llvm.nvvm.read.ptx.sreg.tid.x()
  %test = icmp ult i32 %tid, 16
  br i1 %test, label %some, label %all
some:
  store volatile i32 %tid, ptr %p
  call void @llvm.nvvm.barrier.cta.sync.aligned.all(i32 0) ; warning divergent-barrier
  br label %all
all:
  ret void
}

define ptx_kernel void @up_to_an_argument(ptr %p, i32 %n) {
  %tid = call i32 @llvm.nvvm.read.ptx.sreg.tid.x()
  %test = icmp slt i32 %tid, %n
  br i1 %test, label %some, label %all
some:
  store volatile i32 %tid, ptr %p
  call void @llvm.nvvm.barrier.cta.sync.aligned.all(i32 0) ; warning divergent-barrier
  br label %all
all:
  store i32 0, ptr %p
  ret void
}

define ptx_kernel void @early_return(ptr %p, i32 %n) {
  %tid = call i32 @llvm.nvvm.read.ptx.sreg.tid.x()
  %test = icmp slt i32 %tid, %n
  br i1 %test, label %some, label %all
some:
  store volatile i32 %tid, ptr %p
  call void @llvm.nvvm.barrier.cta.sync.aligned.all(i32 0)
  br label %all
all:
  ret void
}

define ptx_kernel void @same_for_all(ptr %p, i32 %n) {
  %tid = call i32 @llvm.nvvm.read.ptx.sreg.tid.x()
  %test = icmp slt i32 %n, 16
  br i1 %test, label %some, label %all
some:
  store volatile i32 %tid, ptr %p
  call void @llvm.nvvm.barrier.cta.sync.aligned.all(i32 0)
  br label %all
all:
  store i32 0, ptr %p
  ret void
}

define ptx_kernel void @by_block(ptr %p, i32 %n) {
  %tid = call i32 @llvm.nvvm.read.ptx.sreg.tid.x()
  %block = call i32 @llvm.nvvm.read.ptx.sreg.ctaid.x()
  %test = icmp eq i32 %block, 0
  br i1 %test, label %some, label %all
some:
  store volatile i32 %tid, ptr %p
  call void @llvm.nvvm.barrier.cta.sync.aligned.all(i32 0)
  br label %all
all:
  store i32 0, ptr %p
  ret void
}

define ptx_kernel void @within_the_block(ptr %p, i32 %n) {
  %tid = call i32 @llvm.nvvm.read.ptx.sreg.tid.x()
  %size = call i32 @llvm.nvvm.read.ptx.sreg.ntid.x()
  %test = icmp ult i32 %tid, %size
  br i1 %test, label %some, label %all
some:
  store volatile i32 %tid, ptr %p
  call void @llvm.nvvm.barrier.cta.sync.aligned.all(i32 0)
  br label %all
all:
  store i32 0, ptr %p
  ret void
}

define ptx_kernel void @small_block(ptr %p, i32 %n) "nvvm.maxntid"="64" {
  %tid = call i32 @llvm.nvvm.read.ptx.sreg.tid.x()
  %test = icmp ult i32 %tid, 64
  br i1 %test, label %some, label %all
some:
  store volatile i32 %tid, ptr %p
  call void @llvm.nvvm.barrier.cta.sync.aligned.all(i32 0)
  br label %all
all:
  store i32 0, ptr %p
  ret void
}

define ptx_kernel void @larger_block(ptr %p, i32 %n) "nvvm.maxntid"="128" {
  %tid = call i32 @llvm.nvvm.read.ptx.sreg.tid.x()
  %test = icmp ult i32 %tid, 64
  br i1 %test, label %some, label %all
some:
  store volatile i32 %tid, ptr %p
  call void @llvm.nvvm.barrier.cta.sync.aligned.all(i32 0) ; warning divergent-barrier
  br label %all
all:
  store i32 0, ptr %p
  ret void
}

define ptx_kernel void @on_both_sides(ptr %p, i32 %n) {
  %tid = call i32 @llvm.nvvm.read.ptx.sreg.tid.x()
  %test = icmp ult i32 %tid, 32
  br i1 %test, label %some, label %others
some:
  store volatile i32 %tid, ptr %p
  call void @llvm.nvvm.barrier.cta.sync.aligned.all(i32 0)
  br label %all
others:
  call void @llvm.nvvm.barrier.cta.sync.aligned.all(i32 0)
  br label %all
all:
  store i32 0, ptr %p
  ret void
}
