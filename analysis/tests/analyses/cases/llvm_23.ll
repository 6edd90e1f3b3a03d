@g = global i32 0

define internal i32 @sealed(i32 %x) noipa { ; hint newer-syntax
  %y = add i32 %x, 1 ; omits 8
  store i32 %y, ptr @g
  ret i32 3
}

define i32 @calls_sealed() { ; doubts AANoUnwind
  %r = call i32 @sealed(i32 7) ; omits is 3
  ret i32 %r
}
