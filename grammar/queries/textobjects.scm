[(function_definition) (function_declaration)] @function.outer
(function_definition [(block) (instruction) (debug_record)]+ @function.inner)

(block) @block.outer
(block [(instruction) (debug_record)]+ @block.inner)

(instruction) @statement.outer
(instruction (arguments) @call.inner) @call.outer
(parameter) @parameter.inner @parameter.outer
(type_definition) @class.outer
(comment) @comment.outer
