; A tour of ll-analyzer. Open this file in an editor and hover over names and labels,
; or run `ll-analyzer check examples`. It is a valid program: `lli tour.ll` runs it.

@format = private constant [10 x i8] c"%d %d %d\0A\00"

declare i32 @printf(ptr, ...)

; Dead code. Both callers pass a positive count, so %empty never runs.
; Hover over %n for its range, and over %loop for the trip count.
define internal i32 @triangle(i32 %n) {
entry:
  %none = icmp slt i32 %n, 1
  br i1 %none, label %empty, label %loop

empty:
  ret i32 0

loop:
  %i = phi i32 [ 0, %entry ], [ %next, %loop ]
  %sum = phi i32 [ 0, %entry ], [ %total, %loop ]
  %next = add i32 %i, 1
  %total = add i32 %sum, %next
  %more = icmp slt i32 %next, %n
  br i1 %more, label %loop, label %done

done:
  ret i32 %total
}

; An endless loop. The counter is always even, so it never equals 101.
define void @spin() {
entry:
  br label %wait

wait:
  %ticks = phi i8 [ 0, %entry ], [ %later, %wait ]
  %later = add i8 %ticks, 2
  %ready = icmp eq i8 %later, 101
  br i1 %ready, label %done, label %wait

done:
  ret void
}

; Hover over @drain: AAWillReturn is not proven, and the reason leads to the loop above.
define i32 @drain(i1 %blocking) {
entry:
  br i1 %blocking, label %block, label %count

block:
  call void @spin()
  br label %count

count:
  %drained = call i32 @triangle(i32 64)
  ret i32 %drained
}

; Similar regions. These three mix their input in the same way, with other constants.
; Put the cursor in one and choose the quick fix "Outline similar region".
define i32 @hash_key(i32 %key, i32 %seed) {
entry:
  %salted = add i32 %key, %seed
  %high = lshr i32 %salted, 16
  %folded = xor i32 %salted, %high
  %spread = mul i32 %folded, 73244475
  %upper = lshr i32 %spread, 15
  %mixed = xor i32 %spread, %upper
  %stirred = mul i32 %mixed, 668265263
  %top = lshr i32 %stirred, 13
  %blended = xor i32 %stirred, %top
  %whipped = mul i32 %blended, 374761393
  %peak = lshr i32 %whipped, 14
  %beaten = xor i32 %whipped, %peak
  %kneaded = mul i32 %beaten, 830770091
  %crest = lshr i32 %kneaded, 11
  %rolled = xor i32 %kneaded, %crest
  %baked = mul i32 %rolled, 1540483477
  %tip = lshr i32 %baked, 16
  %hash = xor i32 %baked, %tip
  %bucket = urem i32 %hash, 1021
  ret i32 %bucket
}

define i32 @hash_slot(i32 %slot, i32 %seed) {
entry:
  %salted = add i32 %slot, %seed
  %high = lshr i32 %salted, 16
  %folded = xor i32 %salted, %high
  %spread = mul i32 %folded, 461845907
  %upper = lshr i32 %spread, 15
  %mixed = xor i32 %spread, %upper
  %stirred = mul i32 %mixed, 668265263
  %top = lshr i32 %stirred, 13
  %blended = xor i32 %stirred, %top
  %whipped = mul i32 %blended, 374761393
  %peak = lshr i32 %whipped, 14
  %beaten = xor i32 %whipped, %peak
  %kneaded = mul i32 %beaten, 830770091
  %crest = lshr i32 %kneaded, 11
  %rolled = xor i32 %kneaded, %crest
  %baked = mul i32 %rolled, 1540483477
  %tip = lshr i32 %baked, 16
  %hash = xor i32 %baked, %tip
  %index = and i32 %hash, 255
  ret i32 %index
}

define i32 @hash_tag(i32 %tag, i32 %seed) {
entry:
  %salted = add i32 %tag, %seed
  %high = lshr i32 %salted, 16
  %folded = xor i32 %salted, %high
  %spread = mul i32 %folded, 625341585
  %upper = lshr i32 %spread, 15
  %mixed = xor i32 %spread, %upper
  %stirred = mul i32 %mixed, 668265263
  %top = lshr i32 %stirred, 13
  %blended = xor i32 %stirred, %top
  %whipped = mul i32 %blended, 374761393
  %peak = lshr i32 %whipped, 14
  %beaten = xor i32 %whipped, %peak
  %kneaded = mul i32 %beaten, 830770091
  %crest = lshr i32 %kneaded, 11
  %rolled = xor i32 %kneaded, %crest
  %baked = mul i32 %rolled, 1540483477
  %tip = lshr i32 %baked, 16
  %hash = xor i32 %baked, %tip
  %odd = or i32 %hash, 1
  ret i32 %odd
}

define i32 @main() {
entry:
  %sum = call i32 @triangle(i32 10)
  %drained = call i32 @drain(i1 false)
  %bucket = call i32 @hash_key(i32 %sum, i32 7)
  %index = call i32 @hash_slot(i32 %drained, i32 11)
  %tag = call i32 @hash_tag(i32 %bucket, i32 %index)
  call i32 (ptr, ...) @printf(ptr @format, i32 %bucket, i32 %index, i32 %tag)
  ret i32 0
}
