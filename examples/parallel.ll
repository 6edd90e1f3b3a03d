; Parallel loops. Hover over each loop's first label for its verdict.
;
; @scale is in PIR, which stock LLVM does not read: `fork` starts a task, `halt` ends it,
; and `join` waits for all of them. `ll-analyzer apply sequentialize` makes it plain IR.

define void @scale(ptr %values, i64 %count) {
entry:
  br label %loop

loop:
  %i = phi i64 [ 0, %entry ], [ %next, %continue ]
  fork label %task, label %continue

task:
  %slot = getelementptr inbounds i32, ptr %values, i64 %i
  %old = load i32, ptr %slot, align 4
  %new = mul i32 %old, 3
  store i32 %new, ptr %slot, align 4
  halt label %continue

continue:
  %next = add nuw nsw i64 %i, 1
  %more = icmp slt i64 %next, %count
  br i1 %more, label %loop, label %wait

wait:
  join label %done

done:
  ret void
}

; A plain loop. Its iterations are independent unless %to and %from overlap,
; which `ll-analyzer apply version-region` checks at run time.
define void @copy(ptr %to, ptr %from, i64 %count) {
entry:
  br label %loop

loop:
  %i = phi i64 [ 0, %entry ], [ %next, %loop ]
  %source = getelementptr inbounds i32, ptr %from, i64 %i
  %target = getelementptr inbounds i32, ptr %to, i64 %i
  %value = load i32, ptr %source, align 4
  store i32 %value, ptr %target, align 4
  %next = add nuw nsw i64 %i, 1
  %more = icmp slt i64 %next, %count
  br i1 %more, label %loop, label %done

done:
  ret void
}
