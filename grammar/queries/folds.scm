[(function_definition) (block)] @fold
