; Debug info: a fault is an error, a warning or nothing, by how its node is reached.

; ---
!0 = !DIBasicType(nmae: "int")  ; invalid-metadata [fix]: `!DIBasicType` has no field `nmae`; did you mean `name`?

; ---
!0 = !DIBasicTyp(name: "int")  ; invalid-metadata [fix]: `!DIBasicTyp` is not a kind of node; did you mean `!DIBasicType`?

; ---
!0 = !DIBasicType(encoding: DW_ATE_singed)  ; invalid-metadata [fix]: this must be a name like `DW_ATE_address`, or a number up to 255;

; ---
!0 = !DILocation(line: 1)  ; invalid-metadata: `!DILocation` needs the field `scope`

; ---
!0 = !DILocation(column: 65536, scope: !0)  ; invalid-metadata: `column` takes an integer from 0 to 65535

; ---
!0 = !DISubprogram(spFlags: DISPFlagDefinition)  ; invalid-metadata: `!DISubprogram` must be `distinct` when it is a definition

; ---
!0 = !DIBasicType(flags: DIFlagTrivial)  ; removed-syntax: LLVM no longer has `DIFlagTrivial`; drop it, and mark the other types

; ---
!0 = !DIBasicType(tag: DW_TAG_member)

; ---
@g = global i8 0, !mine !0
!0 = !DIBasicType(tag: DW_TAG_member)

; ---
!kept = !{!0}
!0 = !DIBasicType(tag: DW_TAG_member)  ; invalid-metadata: the tag of a `!DIBasicType` is `DW_TAG_` and one of: base_type,

; ---
!kept = !{!DIExpression(DW_OP_stack_value, DW_OP_deref)}  ; invalid-metadata: `DW_OP_stack_value` must come last, or before a fragment

; ---
define void @f(i32 %x) !dbg !3 {
  #dbg_value(i32 %x, !5, !DIExpression(DW_OP_LLVM_fragment, 0, 8), !4)
  ret void, !dbg !4
}
!llvm.module.flags = !{!0}
!llvm.dbg.cu = !{!1}
!0 = !{i32 2, !"Debug Info Version", i32 3}
!1 = distinct !DICompileUnit(language: DW_LANG_C, file: !2)
!2 = !DIFile(filename: "a.c", directory: "")
!3 = distinct !DISubprogram(unit: !1)
!4 = !DILocation(scope: !3)
!5 = !DILocalVariable(scope: !3, type: !DIBasicType(size: 32))

; ---
define void @f(i32 %x) !dbg !3 {
  #dbg_value(i32 %x, !5, !DIExpression(DW_OP_LLVM_fragment, 30, 8), !4)  ; invalid-debug-info: the fragment ends at bit 38, but the variable has only 32 bits
  ret void, !dbg !4
}
!llvm.module.flags = !{!0}
!llvm.dbg.cu = !{!1}
!0 = !{i32 2, !"Debug Info Version", i32 3}
!1 = distinct !DICompileUnit(language: DW_LANG_C, file: !2)
!2 = !DIFile(filename: "a.c", directory: "")
!3 = distinct !DISubprogram(unit: !1)
!4 = !DILocation(scope: !3)
!5 = !DILocalVariable(scope: !3, type: !DIBasicType(size: 32))

; ---
define void @f(i32 %x) !dbg !3 {
  #dbg_value(i32 %x, !4, !DIExpression(), !4)  ; invalid-debug-info: `#dbg_value` needs a `!DILocalVariable` here
  ret void, !dbg !4
}
!llvm.module.flags = !{!0}
!llvm.dbg.cu = !{!1}
!0 = !{i32 2, !"Debug Info Version", i32 3}
!1 = distinct !DICompileUnit(language: DW_LANG_C, file: !2)
!2 = !DIFile(filename: "a.c", directory: "")
!3 = distinct !DISubprogram(unit: !1)
!4 = !DILocation(scope: !3)
!5 = !DILocalVariable(scope: !3, type: !DIBasicType(size: 32))

; ---
define void @f(i32 %x) !dbg !3 {
  ret void, !dbg !DILocation(scope: !2)  ; invalid-debug-info: `scope` must be a `!DISubprogram` or a lexical block
}
!llvm.module.flags = !{!0}
!llvm.dbg.cu = !{!1}
!0 = !{i32 2, !"Debug Info Version", i32 3}
!1 = distinct !DICompileUnit(language: DW_LANG_C, file: !2)
!2 = !DIFile(filename: "a.c", directory: "")
!3 = distinct !DISubprogram(unit: !1)
!4 = !DILocation(scope: !3)
!5 = !DILocalVariable(scope: !3, type: !DIBasicType(size: 32))

; ---
define void @f(i32 %x) !dbg !3 {
  call void @f(i32 %x)  ; invalid-debug-info: a call between two functions with debug info needs a `!dbg` location,
  ret void, !dbg !4
}
!llvm.module.flags = !{!0}
!llvm.dbg.cu = !{!1}
!0 = !{i32 2, !"Debug Info Version", i32 3}
!1 = distinct !DICompileUnit(language: DW_LANG_C, file: !2)
!2 = !DIFile(filename: "a.c", directory: "")
!3 = distinct !DISubprogram(unit: !1)
!4 = !DILocation(scope: !3)
!5 = !DILocalVariable(scope: !3, type: !DIBasicType(size: 32))

; ---
define void @f(i32 %x) !dbg !3 {
  #dbg_value(i32 %x, !5, !DIExpression(), !4)
  call void @llvm.dbg.value(metadata i32 %x, metadata !5, metadata !DIExpression()), !dbg !4  ; invalid-metadata: a module uses either `#dbg_` records or calls of `llvm.dbg` intrinsics,
  ret void
}
!llvm.module.flags = !{!0}
!llvm.dbg.cu = !{!1}
!0 = !{i32 2, !"Debug Info Version", i32 3}
!1 = distinct !DICompileUnit(language: DW_LANG_C, file: !2)
!2 = !DIFile(filename: "a.c", directory: "")
!3 = distinct !DISubprogram(unit: !1)
!4 = !DILocation(scope: !3)
!5 = !DILocalVariable(scope: !3, type: !DIBasicType(size: 32))

; ---
!llvm.dbg.cu = !{!0}  ; invalid-debug-info: LLVM drops all debug info, because `!llvm.module.flags` lacks `!{i32 2,
!0 = distinct !DICompileUnit(language: DW_LANG_C, file: !DIFile(filename: "a.c", directory: ""))
