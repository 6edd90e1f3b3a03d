; Where items and statements begin, and which line is blamed.

; ---
declare double @cosine(double)
declare !derivative !{ptr @cosine} double @sine(double)
declare !first !{} !second !{!{ptr @sine}, ptr @cosine} double @tangent(double)
define double @f(double %x) !derivative !{ptr @sine} {
  %y = call double @sine(double %x)
  %z = call double @tangent(double %y)
  ret double %z
}

; ---
define void @go() {
%start:  ; syntax [fix]: a label has a `%` only where it is used
  ret void
}

; ---
define void @go() {
  br label %"the end"
%"the end": ret void  ; syntax [fix]: a label has a `%` only where it is used
}

; ---
define void @go() {
  br label %1
%1:  ; syntax [fix]: a label has a `%` only where it is used
  ret void
}

; ---
define i32 @same(i32 %x) {
  ret i32 %x
}
```  ; syntax: this is the fence of a Markdown code block

; ---
define i32 @f(i32 %a, i1 %c) {
entry:
  %x = add i32 %a, 7
  br i1 %c, label %next, label %end
next:
  %y = mul i32 %a, 7
  br label %end
end:
  ret i32 %x

; the directives
  uselistorder i32 %a, { 1, 0 }
  uselistorder label %end, { 1, 0 }
}
@g = global i8 0
@p = global ptr @g
@q = global ptr @g
uselistorder ptr @g, { 1, 0 }

; ---
^0 =
  module: (path: "a.o", hash: (0, 0, 0, 0, 0))
^1 = ; a comment
flags: 8
^2
=
blockcount:
1

; ---
define i32 @count(i32 %n) {
entry:
  br label %loop
loop:
  %i = phi i32 [ 0, %entry ], [ %next, %loop ]
  %next = add i64 %i, 1  ; type-mismatch [fix]: `%i` is `i32`
  %more = icmp ult i32 %next, %n
  br i1 %more, label %loop, label %done
done:
  ret i32 %i
}

; ---
define i32 @count(i32 %n) {
entry:
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %loop ]  ; type-mismatch: `%next` is `i32`
  %next = add i32 %i, 1
  %more = icmp ult i32 %next, %n
  br i1 %more, label %loop, label %done
done:
  ret i32 %i
}

; ---
define i32 @sum(i32 %n) {
entry:
  br label %loop
loop:
  %s = phi i32 [ 0, %entry ], [ %u, %loop ]
  %t = mul i32 %s, 3
  %u = add i64 %t, 1  ; type-mismatch [fix]: `%t` is `i32`
  %more = icmp ult i32 %s, %n
  br i1 %more, label %loop, label %done
done:
  ret i32 %s
}

; ---
define i32 @last(ptr %p, i32 %n) {
entry:
  br label %loop
loop:
  %old = phi i32 [ 0, %entry ], [ %new, %loop ]
  %new = load i64, ptr %p  ; type-mismatch [fix]: this `load` makes `%new` `i64`
  %more = icmp ult i32 %old, %n
  br i1 %more, label %loop, label %done
done:
  ret i32 %old
}
