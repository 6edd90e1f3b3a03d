-- A pane beside a buffer that shows what the user's `opt` or `llc` makes of it, as they type.

local panes = require('ll-analyzer.panes')
local plugin = require('ll-analyzer')

local M = {}

local TYPING_PAUSE_MS = 250

---@class llAnalyzer.Live
---@field source integer
---@field window integer
---@field tool 'opt'|'llc'
---@field arguments string
---@field view 'result'|'diff'|'history'
---@field pane? integer
---@field before? integer The other side of a diff.
---@field baseline? string The first assembly, against which later ones are shown as a diff.
---@field cancel? fun()

---@type llAnalyzer.Live?
local current

---What was last typed for each tool.
local remembered = { opt = 'default<O2>', llc = '-O2' }

---@param live llAnalyzer.Live
local function stop(live)
  if live.cancel then
    live.cancel()
  end
end

---Shows the output first, and then the same with its verdicts, which take longer.
---@param live llAnalyzer.Live
---@param validate? boolean
local function refresh(live, validate)
  local settings = vim.tbl_get(vim.lsp.config['ll-analyzer'], 'settings', 'll-analyzer') or {}
  local folder = vim.tbl_get(settings, 'llvm', 'bin')
  local params = {
    tool = live.tool,
    arguments = live.arguments,
    view = live.view,
    validate = validate,
    llvmBin = folder and vim.fs.abspath(vim.fs.normalize(folder)),
    timeout = vim.tbl_get(settings, 'pipeline', 'timeout'),
  }
  live.cancel = panes.request(live.source, 'pipeline', params, function(answer)
    if not answer then
      return
    end
    if live.tool == 'llc' and live.view ~= 'history' and not answer.failed then
      live.baseline = live.baseline or answer.text
    end
    panes.set(live.pane, answer.text)
    if live.before then
      panes.set(live.before, answer.failed and answer.text or answer.before or live.baseline)
    end
    if answer.awaitsVerdicts then
      refresh(live, true)
    end
  end)
end

---@param live llAnalyzer.Live
local function close(live)
  stop(live)
  for _, buffer in ipairs({ live.pane, live.before }) do
    if vim.api.nvim_buf_is_valid(buffer) then
      vim.api.nvim_buf_delete(buffer, { force = true })
    end
  end
end

---@param live llAnalyzer.Live
local function open(live)
  if current then
    close(current)
  end
  current = live
  local syntax = live.view == 'history' and 'diff' or live.tool == 'llc' and 'asm' or 'llvm'
  local beside = vim.api.nvim_win_is_valid(live.window) and live.window or 0
  live.pane, live.before = panes.new(syntax, '; Running ' .. live.tool), nil
  local window = vim.api.nvim_open_win(live.pane, false, { split = 'right', win = beside })
  if live.view == 'diff' then
    live.before = panes.new(syntax, '')
    panes.diff(vim.api.nvim_open_win(live.before, false, { split = 'above', win = window }))
    panes.diff(window)
  end

  local pane, edits = live.pane, 0
  vim.api.nvim_buf_attach(live.source, false, {
    on_lines = function()
      if not vim.api.nvim_buf_is_valid(pane) then
        return true
      end
      edits = edits + 1
      local edit = edits
      vim.defer_fn(function()
        if edit == edits and vim.api.nvim_buf_is_valid(pane) then
          stop(live)
          refresh(live)
        end
      end, TYPING_PAUSE_MS)
    end,
  })
  refresh(live)
end

---@param tool 'opt'|'llc'
---@param arguments string If it is empty, the user is asked.
function M.start(tool, arguments)
  local source, window = vim.api.nvim_get_current_buf(), vim.api.nvim_get_current_win()
  ---@param typed? string
  local function run(typed)
    if typed and plugin.client(source) then
      remembered[tool] = typed
      local view = current and current.tool == tool and current.view or 'result'
      open({ source = source, window = window, tool = tool, arguments = typed, view = view })
    end
  end
  if arguments == '' then
    vim.ui.input({ prompt = tool .. ' ', default = remembered[tool] }, run)
  else
    run(arguments)
  end
end

---@param view string If it is none of the views, the user is asked.
function M.choose_view(view)
  local views = { 'result', 'diff', 'history' }
  if not current then
    plugin.notify('run :LLAnalyzer opt or :LLAnalyzer llc first')
  elseif vim.list_contains(views, view) then
    open(vim.tbl_extend('force', current, { view = view }))
  else
    vim.ui.select(views, { prompt = 'View' }, function(chosen)
      if chosen then
        M.choose_view(chosen)
      end
    end)
  end
end

return M
