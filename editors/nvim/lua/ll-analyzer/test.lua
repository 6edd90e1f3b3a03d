-- Runs the test in a buffer, and updates its check lines.

local plugin = require('ll-analyzer')

local M = {}

local namespace = vim.api.nvim_create_namespace('ll-analyzer.test')

---@class ll-analyzer.TestReport
---@field outcome string
---@field reason? string
---@field failures { line: integer, column: integer, message: string, actual?: string }[]
---@field output? string
---@field text? string The file with its new checks.

---@param buffer integer
---@param options string[]
---@param input? string
---@param on_report fun(report: ll-analyzer.TestReport)
local function start(buffer, options, input, on_report)
  local llvm = vim.tbl_get(vim.lsp.config['ll-analyzer'], 'settings', 'll-analyzer', 'llvm') or {}
  local command = vim.list_extend({ plugin.binary(), 'test', '--format', 'json' }, options)
  vim.list_extend(command, llvm.bin and { '--llvm-bin', vim.fs.normalize(llvm.bin) } or {})
  vim.list_extend(command, llvm.version and { '--llvm', tostring(llvm.version) } or {})
  vim.list_extend(command, { '--', vim.api.nvim_buf_get_name(buffer) })
  ---@param result vim.SystemCompleted
  local function finish(result)
    if result.stdout == '' then
      plugin.notify(vim.trim(result.stderr), vim.log.levels.ERROR)
    elseif vim.api.nvim_buf_is_loaded(buffer) then
      on_report(vim.json.decode(result.stdout, { luanil = { object = true } }))
    end
  end
  vim.system(command, { stdin = input, text = true }, vim.schedule_wrap(finish))
end

---@param report ll-analyzer.TestReport
local function announce(report)
  local text = report.outcome .. (report.reason and ': ' .. report.reason or '')
  plugin.notify(text, #report.failures > 0 and vim.log.levels.WARN or vim.log.levels.INFO)
end

---@param buffer integer
---@param report ll-analyzer.TestReport
local function show_failures(buffer, report)
  local diagnostics = {}
  for _, failure in ipairs(report.failures) do
    local detail = failure.actual and '; the output has: ' .. failure.actual or '\n' .. (report.output or '')
    local message = failure.message .. detail
    table.insert(diagnostics, { lnum = failure.line - 1, col = failure.column - 1, message = message, source = 'test' })
  end
  vim.diagnostic.set(namespace, buffer, diagnostics)
  local items = vim.diagnostic.toqflist(vim.diagnostic.get(buffer, { namespace = namespace }))
  vim.fn.setqflist({}, ' ', { title = 'LLAnalyzer test', items = items })
  vim.cmd.cwindow()
end

---Saves the current buffer, and runs its `RUN:` lines.
function M.run()
  local buffer = vim.api.nvim_get_current_buf()
  vim.cmd.update()
  start(buffer, {}, nil, function(report)
    show_failures(buffer, report)
    announce(report)
  end)
end

---Changes only the lines that differ, so that marks and the cursor stay.
---@param buffer integer
---@param old string
---@param new string
local function replace(buffer, old, new)
  local lines = vim.split(new, '\n')
  local diff = vim.text.diff or vim.diff
  local hunks = diff(old, new, { result_type = 'indices' }) --[[@as integer[][] ]]
  for index = #hunks, 1, -1 do
    local old_start, old_count, new_start, new_count = unpack(hunks[index])
    local first = old_count == 0 and old_start or old_start - 1
    local added = vim.list_slice(lines, new_start, new_start + new_count - 1)
    vim.api.nvim_buf_set_lines(buffer, first, first + old_count, true, added)
  end
end

---Writes a buffer's check lines anew, saved or not. `u` brings the old ones back.
---@param buffer integer
function M.update(buffer)
  local tick = vim.b[buffer].changedtick
  local text = table.concat(vim.api.nvim_buf_get_lines(buffer, 0, -1, true), '\n') .. '\n'
  start(buffer, { '--update', '--force', '--stdin' }, text, function(report)
    if vim.b[buffer].changedtick ~= tick then
      return plugin.notify('the checks were not updated: the buffer has changed meanwhile')
    end
    if report.text then
      replace(buffer, text, report.text)
    end
    show_failures(buffer, report)
    announce(report)
  end)
end

---The server attaches this to an action that may make check lines stale.
---@param command lsp.Command
function M.offer_update(command)
  local uri, notice = unpack(command.arguments)
  vim.ui.select({ 'Update checks', 'Leave them' }, { prompt = ('After this action, %s.'):format(notice) }, function(_, index)
    if index == 1 then
      M.update(vim.uri_to_bufnr(uri))
    end
  end)
end

return M
