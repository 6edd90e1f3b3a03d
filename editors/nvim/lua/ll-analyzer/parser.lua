-- Builds and starts the tree-sitter parser.
--
-- It is registered as `ll_analyzer`, because nvim-treesitter's `llvm` is another grammar, and each
-- one's queries would break the other.

local plugin = require('ll-analyzer')

local M = {}

M.language = 'll_analyzer'

local source = plugin.root .. '/grammar/src/parser.c'
local library = vim.fn.stdpath('data') .. '/ll-analyzer/parser.so'
---A tree takes dozens of times the size of its text.
local LARGEST_FILE = 2 * 1024 * 1024

---Whether the parser has been built since the grammar last changed.
---@return boolean
function M.is_built()
  return vim.fn.getftime(library) >= math.max(vim.fn.getftime(source), 0)
end

---@param buffer integer
function M.start(buffer)
  local size = vim.api.nvim_buf_get_offset(buffer, vim.api.nvim_buf_line_count(buffer))
  if M.is_built() and size <= LARGEST_FILE then
    vim.treesitter.language.add(M.language, { path = library, symbol_name = 'llvm' })
    vim.treesitter.language.register(M.language, 'llvm')
    vim.treesitter.start(buffer, M.language)
  end
end

---`$CC` is a program, whose path may hold spaces, or a command such as `ccache cc -O2`.
---@return string[]
local function compiler()
  local chosen = vim.trim(vim.env.CC or '')
  if chosen == '' then
    return { 'cc' }
  end
  return vim.fn.executable(chosen) == 1 and { chosen } or vim.split(chosen, '%s+')
end

function M.build()
  local command = compiler()
  if vim.fn.executable(command[1]) == 0 then
    return plugin.notify(('building the parser needs a C compiler, and `%s` was not found'):format(command[1]))
  end
  vim.fn.mkdir(vim.fs.dirname(library), 'p')
  -- A running Neovim may have the old library mapped, so it is replaced, not overwritten.
  local draft = library .. '.new'
  vim.list_extend(command, { '-shared', '-fPIC', '-O1', '-I', vim.fs.dirname(source), source, '-o', draft })
  local result = vim.system(command, { text = true }):wait()
  if result.code ~= 0 then
    return plugin.notify('the parser did not build:\n' .. result.stderr, vim.log.levels.ERROR)
  end
  assert(vim.uv.fs_rename(draft, library))
  for _, buffer in ipairs(vim.api.nvim_list_bufs()) do
    if vim.bo[buffer].filetype == 'llvm' then
      M.start(buffer)
    end
  end
  plugin.notify('built the tree-sitter parser', vim.log.levels.INFO)
end

return M
