; ll-analyzer: allow(similar-region)
; Loops that are vectorised already get no hint, and hover reads out the metadata of a loop.

define void @scale(ptr noalias %a, i64 %n) {
entry:
  %n.vec = and i64 %n, 1016
  %z = icmp eq i64 %n.vec, 0
  br i1 %z, label %exit, label %body
body: ; says independent ; says at most 127 ; says `%n.vec / 8` times ; says done: it works on `<8 x float>` already
  %i = phi i64 [ 0, %entry ], [ %i.next, %body ]
  %off = shl i64 %i, 2
  %p = getelementptr i8, ptr %a, i64 %off
  %v = load <8 x float>, ptr %p, align 4
  %w = fmul <8 x float> %v, %v
  store <8 x float> %w, ptr %p, align 4
  %i.next = add nuw i64 %i, 8
  %c = icmp eq i64 %i.next, %n.vec
  br i1 %c, label %exit, label %body
exit:
  ret void
}

define void @switched_off(ptr %a) {
entry:
  br label %loop
loop: ; hint parallel-loop ; says Vectorising: switched off ; says vectorising is switched off; unroll it 4 times; `my.own`
  %i = phi i32 [ 0, %entry ], [ %next, %loop ]
  %p = getelementptr inbounds i32, ptr %a, i32 %i
  store i32 0, ptr %p
  %next = add nuw nsw i32 %i, 1
  %more = icmp ne i32 %next, 100
  br i1 %more, label %loop, label %done, !llvm.loop !0
done:
  ret void
}

define void @remainder(ptr %a) {
entry:
  br label %loop
loop: ; says independent ; says marked as vectorised
  %i = phi i32 [ 0, %entry ], [ %next, %loop ]
  %p = getelementptr inbounds i32, ptr %a, i32 %i
  store i32 0, ptr %p
  %next = add nuw nsw i32 %i, 1
  %more = icmp ne i32 %next, 100
  br i1 %more, label %loop, label %done, !llvm.loop !1
done:
  ret void
}

!0 = distinct !{!0, !2, !3, !4}
!1 = distinct !{!1, !5}
!2 = !{!"llvm.loop.vectorize.enable", i1 false}
!3 = !{!"llvm.loop.unroll.count", i32 4}
!4 = !{!"my.own"}
!5 = !{!"llvm.loop.isvectorized", i32 1}
