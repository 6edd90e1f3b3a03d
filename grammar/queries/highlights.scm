; Later patterns override earlier ones.

(word) @keyword.modifier
(ordering) @keyword.modifier
(opcode) @keyword
(local_name) @variable
(global_name) @constant
(comdat_name) @constant
(label) @label
(field_name) @property
(group_id) @attribute
(record_kind) @function.macro
[(metadata_id) (metadata_name) (summary_id)] @constant.macro

(integer) @number
(float) @number.float
(literal) @constant.builtin
[(string) (byte_string) (metadata_string)] @string
(comment) @comment

(type_name) @type
[(primitive_type) "ptr" "void" "label" "metadata" "opaque"] @type.builtin

["define" "declare"] @keyword.function

[
  "alias" "asm" "attributes" "blockaddress" "comdat" "constant" "datalayout" "dso_local_equivalent"
  "global" "ifunc" "module" "no_cfi" "ptrauth" "source_filename" "splat" "target" "triple" "type"
  "uselistorder" "uselistorder_bb" "tail" "musttail" "notail" "to" "from" "within" "unwind" "caller"
  "cleanup" "catch" "filter"
] @keyword

[
  "addrspace" "align" "cc" "code_model" "distinct" "extern_weak" "external" "gc" "inrange"
  "partition" "personality" "prefix" "prologue" "section" "syncscope" "thread_local" "vscale"
] @keyword.modifier

["(" ")" "[" "]" "{" "}" "<" ">"] @punctuation.bracket
"," @punctuation.delimiter
["=" "|" "*" "x" "!" (ellipsis)] @operator

(function_header name: (global_name) @function)
(function_declaration name: (global_name) @function)
(instruction (global_name) @function.call . (arguments))
(parameter (local_name) @variable.parameter)
(type_definition name: (local_name) @type.definition)
(instruction "label" . (local_name) @label)
(instruction "," . (local_name) @label . "]")

; `RUN:` lines and FileCheck directives.
((comment) @keyword.directive
  (#match? @keyword.directive "^;+ *(RUN|[A-Z0-9_-]*CHECK[A-Z0-9_-]*|[A-Z0-9_-]+-(NEXT|SAME|LABEL|NOT|DAG|EMPTY)):"))
