; Landing pads, funclets and convergence tokens.

; ---
define void @f(ptr %p) {
  invoke void %p() to label %ok unwind label %pad
pad:
  %e = landingpad i8 cleanup  ; invalid-exception-handling: `@f` handles exceptions, so its header needs a `personality`, such as
  resume i8 %e
ok:
  ret void
}

; ---
define void @f(ptr %p) personality ptr null {
  invoke void %p() to label %ok unwind label %pad  ; invalid-exception-handling: this unwinds to `%pad`, which must start with a `landingpad`,
pad:
  unreachable
ok:
  ret void
}

; ---
define void @f() personality ptr null {
  br label %pad  ; invalid-exception-handling: `%pad` starts with `landingpad`, so only unwinding may enter it
pad:
  %e = landingpad i8 cleanup
  ret void
}

; ---
define void @f() personality ptr null {
  ret void
pad:
  %e = landingpad i8  ; invalid-exception-handling: the `landingpad` of `%pad` needs `cleanup`, or a `catch` or `filter`
  ret void
}

; ---
define void @f() personality ptr null {
  ret void
pad:
  %e = landingpad i8 cleanup
  resume i16 0  ; invalid-exception-handling: every `landingpad` and `resume` of a function uses one type, here `i8`
ok:
  ret void
}

; ---
define void @f() personality ptr null {
  ret void
pad:
  %t = cleanuppad within none []
  catchret from %t to label %ok  ; invalid-exception-handling: `catchret` needs a `catchpad` here, which `%t` is not
ok:
  ret void
}

; ---
define void @f() personality ptr null {
  ret void
first:
  %a = cleanuppad within none []  ; invalid-exception-handling: this pad and its siblings unwind to each other in a ring
  cleanupret from %a unwind label %second
second:
  %b = cleanuppad within none []
  cleanupret from %b unwind label %first
ok:
  ret void
}

; ---
define void @f(ptr %p) personality ptr null {
  ret void
first:
  %a = cleanuppad within none []
  invoke void %p() [ "funclet"(token %a) ] to label %done unwind label %second
done:
  cleanupret from %a unwind to caller  ; invalid-exception-handling: all unwind edges that leave a pad, or a `catchswitch` and its handlers,
second:
  %b = cleanuppad within none []
  ret void
}

; ---
define void @f(ptr %p) personality ptr null {
  invoke void %p() to label %ok unwind label %outer
outer:
  %a = cleanuppad within none []
  invoke void %p() to label %ok unwind label %inner  ; invalid-exception-handling: this edge would enter two pads at once: its target's parent does not
inner:
  %b = cleanuppad within %a []
  unreachable
ok:
  ret void
}

; ---
define void @f(ptr %p) personality ptr null {
  invoke void %p() to label %ok unwind label %dispatch
dispatch:
  %s = catchswitch within none [label %catch] unwind to caller
catch:
  %t = catchpad within %s []
  invoke void %p() [ "funclet"(token %t) ] to label %caught unwind label %clean
caught:
  catchret from %t to label %ok
clean:
  %u = cleanuppad within %t []
  cleanupret from %u unwind to caller
ok:
  ret void
}

; ---
define void @f() {
  %t = call token @llvm.experimental.convergence.entry()  ; invalid-convergence: this call needs a `convergent` function
  ret void
}

; ---
define void @f(ptr %p) {
  %t = call token @llvm.experimental.convergence.anchor()
  call void %p() convergent  ; invalid-convergence: this call is convergent, so it needs a `"convergencectrl"` bundle in a
  ret void
}

; ---
define void @f(ptr %p, i1 %c) {
  %t = call token @llvm.experimental.convergence.anchor()
  br label %loop
loop:
  call void %p() convergent [ "convergencectrl"(token %t) ]  ; invalid-convergence: the token comes from outside the loop `%loop`, so only one
  br i1 %c, label %loop, label %exit
exit:
  ret void
}

; ---
define void @f(ptr %p) {
  %t = call token @llvm.experimental.convergence.anchor()
  %u = call token @llvm.experimental.convergence.anchor()
  call void %p() convergent [ "convergencectrl"(token %t) ]
  call void %p() convergent [ "convergencectrl"(token %u) ]  ; invalid-convergence: convergence regions must nest, but an older token was used since this
  ret void
}

; ---
define void @f(ptr %p, i1 %c) {
  %t = call token @llvm.experimental.convergence.anchor()
  br label %loop
loop:
  %u = call token @llvm.experimental.convergence.loop() [ "convergencectrl"(token %t) ]
  call void %p() convergent [ "convergencectrl"(token %u) ]
  br i1 %c, label %loop, label %exit
exit:
  ret void
}

; ---
define void @f(ptr %p) personality ptr null {
  ret void
outer:
  %a = cleanuppad within none []
  invoke void %p() [ "funclet"(token %a) ] to label %done unwind label %dispatch
dispatch:
  %s = catchswitch within %a [label %catch] unwind to caller
catch:
  %t = catchpad within %s []
  unreachable
inner:
  %u = cleanuppad within %t []
  cleanupret from %u unwind to caller
done:
  cleanupret from %a unwind label %last
last:
  %b = cleanuppad within none []
  ret void
}
