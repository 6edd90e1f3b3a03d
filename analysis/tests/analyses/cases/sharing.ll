; What the iterations of a loop share, and who runs them.
; ll-analyzer: allow(similar-region)
@common = addrspace(1) global i32 0
@of_team = addrspace(3) global i32 poison
declare void @__kmpc_fork_call(ptr, i32, ptr, ...)
declare void @__kmpc_fork_teams(ptr, i32, ptr, ...)
declare void @__kmpc_for_static_init_4(ptr, i32, i32, ptr, ptr, ptr, ptr, i32, i32)
declare void @__kmpc_distribute_static_init_4(ptr, i32, i32, ptr, ptr, ptr, ptr, i32, i32)
declare void @__kmpc_dist_for_static_init_4(ptr, i32, i32, ptr, ptr, ptr, ptr, ptr, i32, i32)
declare i32 @omp_get_thread_num()

define void @inner_may_spin(ptr %out, i64 %stuck) {
entry:
  br label %outer
outer: ; says Parallelism: unknown: its inner loop `%inner`
  %i = phi i64 [ 0, %entry ], [ %next, %latch ]
  br label %inner
inner:
  %again = icmp eq i64 %i, %stuck
  br i1 %again, label %inner, label %latch
latch:
  %slot = getelementptr inbounds i32, ptr %out, i64 %i
  store i32 1, ptr %slot
  %next = add nuw nsw i64 %i, 1
  %end = icmp eq i64 %next, 300
  br i1 %end, label %exit, label %outer
exit:
  ret void
}

define void @inner_ends(ptr %out) {
entry:
  br label %outer
outer: ; says independent ; hint parallel-loop
  %i = phi i64 [ 0, %entry ], [ %next, %latch ]
  br label %inner
inner:
  %j = phi i64 [ 0, %outer ], [ %k, %inner ]
  %k = add i64 %j, 1
  %again = icmp ult i64 %j, %i
  br i1 %again, label %inner, label %latch
latch:
  %slot = getelementptr inbounds i32, ptr %out, i64 %i
  store i32 1, ptr %slot
  %next = add nuw nsw i64 %i, 1
  %end = icmp eq i64 %next, 300
  br i1 %end, label %exit, label %outer
exit:
  ret void
}

define void @into_own_slot(ptr %slot) {
entry:
  %last = alloca i32
  %lower = alloca i32
  %upper = alloca i32
  %stride = alloca i32
  store i32 0, ptr %lower
  store i32 999, ptr %upper
  call void @__kmpc_for_static_init_4(ptr null, i32 0, i32 34, ptr %last, ptr %lower, ptr %upper, ptr %stride, i32 1, i32 1)
  %from = load i32, ptr %lower
  %to = load i32, ptr %upper
  br label %test
test: ; says explicit
  %i = phi i32 [ %from, %entry ], [ %next, %body ]
  %more = icmp sle i32 %i, %to
  br i1 %more, label %body, label %done
body:
  store i32 %i, ptr %slot
  %next = add nsw i32 %i, 1
  br label %test
done:
  ret void
}

define void @into_one_slot(ptr %slot) {
entry:
  %last = alloca i32
  %lower = alloca i32
  %upper = alloca i32
  %stride = alloca i32
  store i32 0, ptr %lower
  store i32 999, ptr %upper
  call void @__kmpc_for_static_init_4(ptr null, i32 0, i32 34, ptr %last, ptr %lower, ptr %upper, ptr %stride, i32 1, i32 1)
  %from = load i32, ptr %lower
  %to = load i32, ptr %upper
  br label %test
test: ; says explicit
  %i = phi i32 [ %from, %entry ], [ %next, %body ]
  %more = icmp sle i32 %i, %to
  br i1 %more, label %body, label %done
body:
  store i32 %i, ptr %slot ; warning data-race
  %next = add nsw i32 %i, 1
  br label %test
done:
  ret void
}

define void @threads(ptr %gtid, ptr %btid, ptr %slots) {
  ; says each thread of a team runs it
  %me = call i32 @omp_get_thread_num()
  %mine = getelementptr inbounds i32, ptr %slots, i32 %me
  call void @into_own_slot(ptr %mine)
  %second = getelementptr inbounds i32, ptr %slots, i32 1
  call void @into_one_slot(ptr %second)
  ret void
}

define void @teams_in_team_memory() {
entry:
  %last = alloca i32
  %lower = alloca i32
  %upper = alloca i32
  %stride = alloca i32
  store i32 0, ptr %lower
  store i32 999, ptr %upper
  call void @__kmpc_distribute_static_init_4(ptr null, i32 0, i32 92, ptr %last, ptr %lower, ptr %upper, ptr %stride, i32 1, i32 1)
  %from = load i32, ptr %lower
  %to = load i32, ptr %upper
  br label %test
test: ; says explicit
  %i = phi i32 [ %from, %entry ], [ %next, %body ]
  %more = icmp sle i32 %i, %to
  br i1 %more, label %body, label %done
body:
  store i32 %i, ptr addrspacecast (ptr addrspace(3) @of_team to ptr)
  %next = add nsw i32 %i, 1
  br label %test
done:
  ret void
}

define void @teams_in_global_memory() {
entry:
  %last = alloca i32
  %lower = alloca i32
  %upper = alloca i32
  %stride = alloca i32
  store i32 0, ptr %lower
  store i32 999, ptr %upper
  call void @__kmpc_distribute_static_init_4(ptr null, i32 0, i32 92, ptr %last, ptr %lower, ptr %upper, ptr %stride, i32 1, i32 1)
  %from = load i32, ptr %lower
  %to = load i32, ptr %upper
  br label %test
test: ; says explicit
  %i = phi i32 [ %from, %entry ], [ %next, %body ]
  %more = icmp sle i32 %i, %to
  br i1 %more, label %body, label %done
body:
  store i32 %i, ptr addrspace(1) @common ; warning data-race
  %next = add nsw i32 %i, 1
  br label %test
done:
  ret void
}

define void @threads_in_team_memory() {
entry:
  %last = alloca i32
  %lower = alloca i32
  %upper = alloca i32
  %stride = alloca i32
  store i32 0, ptr %lower
  store i32 999, ptr %upper
  call void @__kmpc_for_static_init_4(ptr null, i32 0, i32 34, ptr %last, ptr %lower, ptr %upper, ptr %stride, i32 1, i32 1)
  %from = load i32, ptr %lower
  %to = load i32, ptr %upper
  br label %test
test: ; says explicit
  %i = phi i32 [ %from, %entry ], [ %next, %body ]
  %more = icmp sle i32 %i, %to
  br i1 %more, label %body, label %done
body:
  store i32 %i, ptr addrspace(3) @of_team ; warning data-race
  %next = add nsw i32 %i, 1
  br label %test
done:
  ret void
}

define void @league(ptr %gtid, ptr %btid, ptr %sum) {
  ; says one thread of each team runs it
entry:
  %last = alloca i32
  %lower = alloca i32
  %upper = alloca i32
  %stride = alloca i32
  store i32 0, ptr %lower
  store i32 999, ptr %upper
  call void @__kmpc_for_static_init_4(ptr null, i32 0, i32 92, ptr %last, ptr %lower, ptr %upper, ptr %stride, i32 1, i32 1)
  %from = load i32, ptr %lower
  %to = load i32, ptr %upper
  br label %test
test: ; says explicit
  %i = phi i32 [ %from, %entry ], [ %next, %body ]
  %more = icmp sle i32 %i, %to
  br i1 %more, label %body, label %done
body:
  store i32 %i, ptr %sum ; warning data-race
  %next = add nsw i32 %i, 1
  br label %test
done:
  ret void
}

define void @one_thread_a_team(ptr %gtid, ptr %btid, ptr %sum) {
entry:
  %last = alloca i32
  %lower = alloca i32
  %upper = alloca i32
  %stride = alloca i32
  store i32 0, ptr %lower
  store i32 999, ptr %upper
  call void @__kmpc_for_static_init_4(ptr null, i32 0, i32 34, ptr %last, ptr %lower, ptr %upper, ptr %stride, i32 1, i32 1)
  %from = load i32, ptr %lower
  %to = load i32, ptr %upper
  br label %test
test: ; says explicit
  %i = phi i32 [ %from, %entry ], [ %next, %body ]
  %more = icmp sle i32 %i, %to
  br i1 %more, label %body, label %done
body:
  store i32 %i, ptr %sum
  %next = add nsw i32 %i, 1
  br label %test
done:
  ret void
}

define void @starts(ptr %slots) {
  call void (ptr, i32, ptr, ...) @__kmpc_fork_call(ptr null, i32 1, ptr @threads, ptr %slots)
  call void (ptr, i32, ptr, ...) @__kmpc_fork_teams(ptr null, i32 1, ptr @league, ptr %slots)
  call void (ptr, i32, ptr, ...) @__kmpc_fork_teams(ptr null, i32 1, ptr @one_thread_a_team, ptr %slots)
  ret void
}

define void @by_stride(ptr %out, i32 %n) {
entry:
  %last = alloca i32
  %lower = alloca i32
  %upper = alloca i32
  %upper_of_team = alloca i32
  %stride = alloca i32
  call void @__kmpc_dist_for_static_init_4(ptr null, i32 0, i32 33, ptr %last, ptr %lower, ptr %upper, ptr %upper_of_team, ptr %stride, i32 1, i32 1)
  %from = load i32, ptr %lower
  %step = load i32, ptr %stride
  br label %loop
loop: ; says explicit
  %i = phi i32 [ %from, %entry ], [ %next, %loop ]
  %slot = getelementptr inbounds i32, ptr %out, i32 %i
  store i32 0, ptr %slot
  %next = add nsw i32 %i, %step
  %more = icmp slt i32 %next, %n
  br i1 %more, label %loop, label %exit
exit:
  ret void
}

define void @lanes_count(ptr %out) {
entry:
  br label %loop
loop: ; says independent
  %i = phi i64 [ 0, %entry ], [ %next, %loop ]
  %lanes = phi <2 x i64> [ <i64 0, i64 1>, %entry ], [ %later, %loop ]
  %slot = getelementptr inbounds <2 x i64>, ptr %out, i64 %i
  store <2 x i64> %lanes, ptr %slot
  %later = add <2 x i64> %lanes, splat (i64 2)
  %next = add nuw nsw i64 %i, 1
  %more = icmp ult i64 %next, 50
  br i1 %more, label %loop, label %exit
exit:
  ret void
}

define void @kept_in_by_a_branch(i8 range(i8 0, 100) %x, i8 %y) {
entry:
  %below = icmp ult i8 %x, %y
  br i1 %below, label %loop, label %exit
loop: ; warning endless-loop ; says `%stays` never lets it leave ; omits stays in [
  %stays = icmp ule i8 %x, %y
  br i1 %stays, label %loop, label %exit
exit:
  ret void
}
