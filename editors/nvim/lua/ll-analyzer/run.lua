-- Runs a buffer in the interpreter, and sets nvim-dap up to debug it.

local plugin = require('ll-analyzer')

local M = {}

---@return string
local function buffer_text()
  return table.concat(vim.api.nvim_buf_get_lines(0, 0, -1, true), '\n') .. '\n'
end

---@alias ll-analyzer.Place { line: integer, column: integer, message?: string, ['function']?: string }

---@param buffer integer
---@param report { message: string, related: ll-analyzer.Place[], stack: ll-analyzer.Place[] }
local function fill_quickfix(buffer, report)
  local items = {}
  ---@param place ll-analyzer.Place
  ---@param text string
  ---@param kind string
  local function add(place, text, kind)
    table.insert(items, { bufnr = buffer, lnum = place.line, col = place.column, text = text, type = kind })
  end
  add(report.stack[1] or { line = 1, column = 1 }, report.message, 'E')
  for _, related in ipairs(report.related) do
    add(related, related.message, 'N')
  end
  for index = 2, #report.stack do
    add(report.stack[index], 'called from ' .. report.stack[index]['function'], 'N')
  end
  vim.fn.setqflist({}, ' ', { title = 'LLAnalyzer run', items = items })
  vim.cmd.copen()
end

---Runs `@main` of the current buffer, saved or not.
function M.run()
  local buffer = vim.api.nvim_get_current_buf()
  ---@param result vim.SystemCompleted
  local function show(result)
    local output, last_line = result.stderr:match('^(.*)\n({.*})\n$')
    local is_json, report = pcall(vim.json.decode, last_line or '')
    local has_report = is_json and report.status == result.code
    local text = result.stdout .. (has_report and output or result.stderr)
    plugin.notify(('%s\nexit status %d'):format(vim.trim(text), result.code), vim.log.levels.INFO)
    if has_report and vim.api.nvim_buf_is_valid(buffer) then
      fill_quickfix(buffer, report)
    end
  end
  local command = { plugin.binary(), 'run', '--format', 'json', '-' }
  vim.system(command, { stdin = buffer_text(), text = true }, vim.schedule_wrap(show))
end

---@return table
local function adapter()
  return { type = 'executable', command = plugin.binary(), args = { 'dap' } }
end

---Starts nvim-dap on one function of a wrong pair in the current buffer.
---@param name string
function M.debug_counterexample(name)
  local is_installed, dap = pcall(require, 'dap')
  if not is_installed then
    return plugin.notify('stepping through a counterexample needs the plugin nvim-dap')
  end
  dap.adapters['ll-analyzer'] = dap.adapters['ll-analyzer'] or adapter()
  dap.run({
    type = 'll-analyzer',
    request = 'launch',
    name = '@' .. name,
    program = '${file}',
    text = buffer_text(),
    ['function'] = name,
    counterexample = true,
    stopOnEntry = true,
    refinement = vim.tbl_get(vim.lsp.config['ll-analyzer'], 'settings', 'll-analyzer', 'refinement'),
  })
end

---Gives nvim-dap the adapter, and a configuration that debugs the current buffer.
function M.setup_dap()
  local dap = require('dap')
  dap.adapters['ll-analyzer'] = adapter()
  dap.configurations.llvm = dap.configurations.llvm or {}
  local configuration = { type = 'll-analyzer', request = 'launch', name = '@main', program = '${file}', text = buffer_text }
  table.insert(dap.configurations.llvm, configuration)
end

return M
