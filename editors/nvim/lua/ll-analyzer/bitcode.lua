-- Shows a bitcode file as its disassembly, in a buffer that cannot be changed or written.

local plugin = require('ll-analyzer')

local M = {}

---`.bc` is also the extension of the calculator's scripts.
---@param path string
---@return boolean
local function is_bitcode(path)
  local file = io.open(path, 'rb')
  if not file then
    return false
  end
  local magic = file:read(4)
  file:close()
  return magic == 'BC\192\222' or magic == '\222\192\23\11'
end

---The text, or else comments that say why there is none.
---@param path string
---@return string[]
local function disassemble(path)
  local config = vim.lsp.config['ll-analyzer']
  local command = { type(config.cmd) == 'table' and config.cmd[1] or plugin.binary(), 'disassemble', path }
  local folder = vim.tbl_get(config, 'settings', 'll-analyzer', 'llvm', 'bin')
  if folder then
    table.insert(command, '--llvm-bin=' .. vim.fs.normalize(folder))
  end
  if vim.fn.executable(command[1]) == 0 then
    return { '; The server was not found; see :checkhealth ll-analyzer' }
  end
  local result = vim.system(command, { text = true }):wait()
  if result.code == 0 then
    return vim.split(result.stdout, '\n', { trimempty = true })
  end
  local complaint = result.stderr .. 'The setting llvm.bin names the folder of llvm-dis; see :help ll-analyzer-settings'
  return vim.split('; ' .. complaint:gsub('\n', '\n; '), '\n')
end

---@param buffer integer
function M.show(buffer)
  local path = vim.api.nvim_buf_get_name(buffer)
  if vim.bo[buffer].binary or not is_bitcode(path) then
    return
  end
  local options = vim.bo[buffer]
  options.buftype, options.swapfile, options.undofile = 'nowrite', false, false
  options.modifiable, options.readonly = true, false
  vim.api.nvim_buf_set_lines(buffer, 0, -1, true, disassemble(path))
  options.fileencoding, options.fileformat = 'utf-8', 'unix'
  options.modifiable, options.modified, options.readonly = false, false, true
  options.filetype = 'llvm'
  vim.b[buffer].ll_analyzer_bitcode = true
  plugin.attach(buffer)
end

return M
