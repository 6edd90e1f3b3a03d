" Highlighting that needs neither the parser nor the server. The server's semantic tokens refine it.
if exists('b:current_syntax')
  finish
endif
let b:current_syntax = 'llvm'

syntax iskeyword @,48-57,_,.,-,$
syntax match llvmModifier /\<\h\w\+\>/
syntax match llvmOpcode /\%(^\s*\|= \)\@20<=\%(\%(must\|no\)\=tail \)\=\l\+\%(_arg\)\=\>/
syntax keyword llvmOpcode define declare attributes type global constant alias ifunc target source_filename
syntax keyword llvmType ptr void half bfloat float double fp128 x86_fp80 ppc_fp128 x86_amx label token metadata
syntax match llvmType /\<[ib]\d\+\>/
syntax keyword llvmConstant true false null none undef poison zeroinitializer
syntax match llvmNumber /\<\%([-+]\=0x\x\+\.\x*[pP][-+]\=\d\+\|[usf]\=0x[KLMHR]\=\x\+\|-\=\d\+\%(\.\d*\%([eE][-+]\=\d\+\)\=\)\=\)\>/
syntax match llvmNumber /[-+]\%(inf\|[qs]\=nan\)\>/
syntax match llvmString /[c!]\="[^"]*"/
syntax match llvmLocal /%\%(\k\+\|"[^"]*"\)/
syntax match llvmGlobal /[@$]\%(\k\+\|"[^"]*"\)/
syntax match llvmMetadata /[!#^]\k\+/
syntax match llvmLabel /^\s*\%(\k\+\|"[^"]*"\):/
syntax match llvmComment /;.*/ contains=llvmDirective,llvmPattern
syntax region llvmComment start=+/\*+ end=+\*/+
syntax match llvmDirective /\%(;\s*\)\@8<=\u[-A-Z0-9_]\+:/ contained
syntax match llvmPattern /\[\[.\{-}\]\]\+\|{{.\{-}}}\+/ contained
syntax match llvmHeader /^\%([;#] \)\=\*\*\* IR .*\|^;--- .*/

highlight default link llvmModifier StorageClass
highlight default link llvmOpcode Statement
highlight default link llvmType Type
highlight default link llvmConstant Constant
highlight default link llvmNumber Number
highlight default link llvmString String
highlight default link llvmLocal Identifier
highlight default link llvmGlobal Function
highlight default link llvmMetadata PreProc
highlight default link llvmLabel Label
highlight default link llvmComment Comment
highlight default link llvmDirective SpecialComment
highlight default link llvmPattern Special
highlight default link llvmHeader Title
