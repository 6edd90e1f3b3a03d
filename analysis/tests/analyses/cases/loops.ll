declare i1 @flip() nounwind willreturn
declare i32 @number() nounwind willreturn

define void @counted() { ; proves AAWillReturn
entry:
  br label %loop
loop: ; says never-endless ; says the header runs 34 times
  %i = phi i32 [ 0, %entry ], [ %next, %loop ] ; says {0,+,3}
  %next = add i32 %i, 3
  %more = icmp ult i32 %next, 100
  br i1 %more, label %loop, label %done
done:
  ret void
}

define void @to_an_address(ptr %begin, ptr %end) {
entry:
  br label %loop
loop: ; says never-endless ; says the `inbounds` of `%next`
  %p = phi ptr [ %begin, %entry ], [ %next, %loop ]
  %next = getelementptr inbounds i32, ptr %p, i64 1
  %more = icmp ne ptr %next, %end
  br i1 %more, label %loop, label %done
done:
  ret void
}

define void @in_memory(i32 %n) {
  %i = alloca i32
  store i32 0, ptr %i
  br label %loop
loop: ; says never-endless ; says `max(%n, 0) + 1`
  %now = load i32, ptr %i
  %more = icmp slt i32 %now, %n
  br i1 %more, label %body, label %done
body:
  %next = add i32 %now, 1
  store i32 %next, ptr %i
  br label %loop
done:
  ret void
}

define void @switch_exit(i8 %start) {
entry:
  br label %loop
loop: ; says never-endless ; says at most 256
  %i = phi i8 [ %start, %entry ], [ %next, %loop ]
  %next = add i8 %i, 1
  switch i8 %i, label %loop [ i8 7, label %done ]
done:
  ret void
}

define void @binary_search(i32 %n) {
entry:
  br label %loop
loop: ; says never-endless
  %lo = phi i32 [ 0, %entry ], [ %new.lo, %body ]
  %hi = phi i32 [ %n, %entry ], [ %new.hi, %body ]
  %more = icmp ult i32 %lo, %hi
  br i1 %more, label %body, label %done
body:
  %size = sub i32 %hi, %lo
  %half = lshr i32 %size, 1
  %mid = add i32 %lo, %half
  %after = add i32 %mid, 1
  %left = call i1 @flip()
  %new.lo = select i1 %left, i32 %lo, i32 %after
  %new.hi = select i1 %left, i32 %mid, i32 %hi
  br label %loop
done:
  ret void
}

define void @search_that_sticks(i32 %n) {
entry:
  br label %loop
loop: ; says unknown
  %lo = phi i32 [ 0, %entry ], [ %new.lo, %body ]
  %hi = phi i32 [ %n, %entry ], [ %new.hi, %body ]
  %more = icmp ult i32 %lo, %hi
  br i1 %more, label %body, label %done
body:
  %size = sub i32 %hi, %lo
  %half = lshr i32 %size, 1
  %mid = add i32 %lo, %half
  %left = call i1 @flip()
  %new.lo = select i1 %left, i32 %lo, i32 %mid
  %new.hi = select i1 %left, i32 %mid, i32 %hi
  br label %loop
done:
  ret void
}

define void @euclid(i32 %x, i32 %y) {
entry:
  br label %loop
loop: ; says never-endless ; says remainder
  %a = phi i32 [ %x, %entry ], [ %b, %body ]
  %b = phi i32 [ %y, %entry ], [ %rest, %body ]
  %more = icmp ne i32 %b, 0
  br i1 %more, label %body, label %done
body:
  %rest = srem i32 %a, %b
  br label %loop
done:
  ret void
}

define void @by_subtraction(i32 range(i32 1, 1000) %x, i32 range(i32 1, 1000) %y) {
entry:
  br label %loop
loop: ; says never-endless
  %a = phi i32 [ %x, %entry ], [ %less.a, %left ], [ %a, %right ]
  %b = phi i32 [ %y, %entry ], [ %b, %left ], [ %less.b, %right ]
  %more = icmp ne i32 %a, %b
  br i1 %more, label %body, label %done
body:
  %larger = icmp sgt i32 %a, %b
  br i1 %larger, label %left, label %right
left:
  %less.a = sub i32 %a, %b
  br label %loop
right:
  %less.b = sub i32 %b, %a
  br label %loop
done:
  ret void
}

define void @bits(i32 %x) {
entry:
  br label %loop
loop: ; says lowest set bit ; says at most 32
  %v = phi i32 [ %x, %entry ], [ %next, %loop ]
  %less = add i32 %v, -1
  %next = and i32 %v, %less
  %more = icmp ne i32 %next, 0
  br i1 %more, label %loop, label %done
done:
  ret void
}

define void @keeps_its_sign(i32 %x) {
entry:
  br label %loop
loop: ; says unknown
  %v = phi i32 [ %x, %entry ], [ %next, %loop ]
  %next = ashr i32 %v, 1
  %more = icmp ne i32 %next, 0
  br i1 %more, label %loop, label %done
done:
  ret void
}

define void @lexicographic(i32 %x, i32 %y) {
entry:
  br label %loop
loop: ; says never-endless ; says or else
  %i = phi i32 [ %x, %entry ], [ %i, %inner ], [ %less.i, %outer ]
  %j = phi i32 [ %y, %entry ], [ %less.j, %inner ], [ %any, %outer ]
  %more = icmp sgt i32 %i, 0
  br i1 %more, label %body, label %done
body:
  %some = icmp sgt i32 %j, 0
  br i1 %some, label %inner, label %outer
inner:
  %less.j = sub i32 %j, 1
  br label %loop
outer:
  %less.i = sub i32 %i, 1
  %any = call i32 @number()
  br label %loop
done:
  ret void
}

define internal void @bounded_by_callers(i32 %n) {
entry:
  br label %loop
loop: ; says never-endless ; says at most 9
  %i = phi i32 [ 0, %entry ], [ %next, %loop ]
  %next = add i32 %i, 1
  %more = icmp ule i32 %next, %n
  br i1 %more, label %loop, label %done
done:
  ret void
}

define void @caller() {
  call void @bounded_by_callers(i32 8) ; hint dead-code
  call void @bounded_by_callers(i32 2)
  ret void
}

define void @too_narrow() { ; proves AANoReturn
entry:
  br label %loop
loop: ; warning endless-loop ; says always-endless
  %i = phi i8 [ 0, %entry ], [ %next, %loop ]
  %next = add i8 %i, 1
  %wide = zext i8 %i to i32
  %more = icmp slt i32 %wide, 300
  br i1 %more, label %loop, label %done
done: ; hint dead-code
  ret void
}

define void @wrong_parity() { ; proves AANoReturn
entry:
  br label %loop
loop: ; warning endless-loop ; says odd
  %i = phi i32 [ 0, %entry ], [ %next, %loop ]
  %next = add i32 %i, 2
  %more = icmp ne i32 %i, 7
  br i1 %more, label %loop, label %done
done: ; hint dead-code
  ret void
}

define void @irreducible(i1 %c) { ; doubts AAWillReturn has an irreducible cycle
  br i1 %c, label %a, label %b
a: ; says irreducible
  br label %b
b:
  %again = call i1 @flip()
  br i1 %again, label %a, label %done
done:
  ret void
}
