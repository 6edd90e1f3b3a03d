(function_definition) @local.scope

(parameter (local_name) @local.definition.parameter)
(instruction . (local_name) @local.definition.var)
(global_variable name: (global_name) @local.definition.var)
(function_declaration name: (global_name) @local.definition.function)
(type_definition name: (local_name) @local.definition.type)

((function_header name: (global_name) @local.definition.function)
  (#set! definition.function.scope "parent"))

[(local_name) (global_name) (type_name)] @local.reference
