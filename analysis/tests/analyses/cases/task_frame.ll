; `@f` spawns a task in a frame. It returns 1 if the task throws, and 2 if the continuation does.

@_ZTIi = external constant ptr
@format = constant [4 x i8] c"%d \00"
declare i32 @printf(ptr, ...)
declare i32 @__gxx_personality_v0(...)
declare ptr @__cxa_allocate_exception(i64)
declare void @__cxa_throw(ptr, ptr, ptr)
declare token @llvm.syncregion.start()
declare token @llvm.taskframe.create()
declare void @llvm.taskframe.use(token)
declare ptr @llvm.taskframe.load.guard.p0(ptr)
declare void @llvm.taskframe.resume.sl_p0i32s(token, { ptr, i32 })
declare void @llvm.detached.rethrow.sl_p0i32s(token, { ptr, i32 })

define void @throw_if(i32 %a, i32 %b) {
  %same = icmp eq i32 %a, %b
  br i1 %same, label %throw, label %done
throw:
  %exception = call ptr @__cxa_allocate_exception(i64 4)
  call void @__cxa_throw(ptr %exception, ptr @_ZTIi, ptr null)
  unreachable
done:
  ret void
}

define i32 @f(i32 %thrower) personality ptr @__gxx_personality_v0 {
entry:
  %tasks = call token @llvm.syncregion.start()
  br label %spawn
spawn:
  %frame = call token @llvm.taskframe.create()
  %argument = alloca i32
  %scratch = alloca i8, i32 %thrower
  store i32 %thrower, ptr %argument
  detach within %tasks, label %task, label %rest unwind label %in.frame
task:
  call void @llvm.taskframe.use(token %frame)
  %guarded = call ptr @llvm.taskframe.load.guard.p0(ptr %argument)
  %passed = load i32, ptr %guarded
  invoke void @throw_if(i32 %passed, i32 1) to label %end unwind label %in.task
end:
  reattach within %tasks, label %rest
rest:
  invoke void @throw_if(i32 %thrower, i32 2) to label %wait unwind label %caught
wait:
  sync within %tasks, label %done
done:
  ret i32 0
in.task:
  %first = landingpad { ptr, i32 } cleanup
  invoke void @llvm.detached.rethrow.sl_p0i32s(token %tasks, { ptr, i32 } %first)
          to label %never unwind label %in.frame
in.frame:
  %second = landingpad { ptr, i32 } cleanup
  invoke void @llvm.taskframe.resume.sl_p0i32s(token %frame, { ptr, i32 } %second)
          to label %never unwind label %caught
never:
  unreachable
caught:                                           ; preds = %in.frame, %rest
  %who = phi i32 [ 1, %in.frame ], [ 2, %rest ]
  %third = landingpad { ptr, i32 } catch ptr @_ZTIi
  ret i32 %who
}

define i32 @main() {
  br label %loop
loop:
  %thrower = phi i32 [ 0, %0 ], [ %next, %loop ]
  %who = call i32 @f(i32 %thrower)
  call i32 (ptr, ...) @printf(ptr @format, i32 %who)
  %next = add i32 %thrower, 1
  %more = icmp ult i32 %next, 3
  br i1 %more, label %loop, label %done
done:
  ret i32 0
}
