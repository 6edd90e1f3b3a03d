; Linkage, variables, aliases and constants.

; ---
@g = internal hidden global i8 0  ; invalid-global: `internal` keeps the symbol inside the module, so it cannot be `hidden`

; ---
declare internal void @f()  ; invalid-global: a declaration, which is `external` or `extern_weak`, cannot have the

; ---
@g = dllimport global i8 0  ; invalid-global: a `dllimport` symbol is declared or `available_externally`, not defined

; ---
@g = common global i8 1  ; invalid-global: a `common` variable must start as zero

; ---
$c = comdat any
@g = external global i8, comdat($c)  ; invalid-global: only what this module emits can be in a comdat

; ---
declare fastcc void @f(...)  ; invalid-global: a `fastcc` function cannot be variadic

; ---
@g = global <vscale x 1 x i8> zeroinitializer  ; invalid-type: a global variable needs a fixed size, but `<vscale x 1 x i8>` is

; ---
@llvm.global_ctors = appending global [0 x { i32, ptr }] zeroinitializer  ; invalid-global: each entry of `@llvm.global_ctors` is `{ i32, ptr, ptr }`: priority,

; ---
@g = external global i8
@a = alias i8, ptr @g  ; invalid-global: `@g` must be defined in this module to have an alias

; ---
@a = alias i8, ptr @a  ; invalid-global: this leads back to `@a`, so the alias stands for nothing

; ---
@g = global i8 0
@i = ifunc void (), ptr @g  ; invalid-global: the resolver of an ifunc must be a function

; ---
@g = weak global i8 0
@a = alias i8, getelementptr (i8, ptr @g, i32 1)
@b = weak alias i8, ptr @a

; ---
@g = addrspace(1) global i8 0
@p = global ptr @g  ; type-mismatch: `@g` is `ptr addrspace(1)`, but it is used as `ptr`

; ---
@g = global i64 bitcast (ptr @g to i64)  ; type-mismatch: `bitcast` cannot turn `ptr` into `i64`: it never converts between

; ---
@g = global ptr ptrauth (ptr @g, i64 0)  ; invalid-constant: `i64 0` does not fit: in `ptrauth`, the key is an `i32` literal

; ---
@g = global ptr blockaddress(@f, %entry)  ; invalid-constant: the entry block's address cannot be taken
define void @f() {
entry:
  ret void
}

; ---
@g = global ptr blockaddress(@f, %exit)  ; undefined-name: `@f` has no block `%exit`
define void @f() {
entry:
  ret void
}

; ---
@5 = global i8 0
@3 = global i8 0  ; numbering: the numbers of globals must increase, and the next free one here is `@6`

; ---
@5 = global i8 0
@"" = global i8 0
@g = global ptr @6

; ---
@g = global i8 0
target triple = "x86_64"  ; syntax: `target` and `source_filename` lines must come before everything else in
