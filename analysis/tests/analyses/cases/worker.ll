; A kernel, with a runtime that hands its one worker a fixed list of work and prints each step.

@environment = constant { { i8, i8, i8 }, ptr } { { i8, i8, i8 } { i8 1, i8 1, i8 1 }, ptr null }
@work = constant [5 x ptr] [ptr @second, ptr @first, ptr @first, ptr @third, ptr null]
@handed_out = global i64 0
@thread = global i32 0

define void @kernel(ptr %unknown) {
entry:
  %id = call i32 @__kmpc_target_init(ptr @environment, ptr null)
  %is_main = icmp eq i32 %id, -1
  br i1 %is_main, label %user, label %done

user:
  call void @__kmpc_parallel_51(ptr null, i32 0, i32 1, i32 -1, i32 -1, ptr null, ptr @first, ptr null, i64 0)
  call void @more()
  call void %unknown()
  br label %done

done:
  %from = phi i32 [ 0, %entry ], [ 1, %user ]
  ret void
}

define internal void @more() {
  call void @__kmpc_parallel_51(ptr null, i32 0, i32 1, i32 -1, i32 -1, ptr null, ptr @second, ptr null, i64 0)
  ret void
}

define void @first(i16 %level, i32 %id) {
  call i32 @putchar(i32 49)
  ret void
}

define void @second(i16 %level, i32 %id) {
  call i32 @putchar(i32 50)
  ret void
}

define void @third(i16 %level, i32 %id) {
  call i32 @putchar(i32 51)
  ret void
}

; Thread 32 is in the main thread's warp, and must return at once.
define i32 @main() {
  store i32 32, ptr @thread
  call void @kernel(ptr null)
  store i32 0, ptr @thread
  call void @kernel(ptr null)
  ret i32 0
}

define i32 @__kmpc_target_init(ptr %environment, ptr %launch) {
  %id = load i32, ptr @thread
  ret i32 %id
}

define void @__kmpc_parallel_51(ptr, i32, i32, i32, i32, ptr, ptr, ptr, i64) {
  ret void
}

define i32 @__kmpc_get_hardware_num_threads_in_block() {
  ret i32 64
}

define i32 @__kmpc_get_warp_size() {
  ret i32 32
}

define void @__kmpc_barrier_simple_generic(ptr %ident, i32 %id) {
  call i32 @putchar(i32 124)
  ret void
}

; The worker is not active in the third region.
define i1 @__kmpc_kernel_parallel(ptr %slot) {
  %index = load i64, ptr @handed_out
  %next = add i64 %index, 1
  store i64 %next, ptr @handed_out
  %entry = getelementptr ptr, ptr @work, i64 %index
  %wrapper = load ptr, ptr %entry
  store ptr %wrapper, ptr %slot
  %is_active = icmp ne i64 %index, 2
  ret i1 %is_active
}

define void @__kmpc_kernel_end_parallel() {
  call i32 @putchar(i32 101)
  ret void
}

declare i32 @putchar(i32)
