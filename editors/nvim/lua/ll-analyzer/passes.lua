-- The commands of a pass log, and the comparison of two builds.

local panes = require('ll-analyzer.panes')
local plugin = require('ll-analyzer')

local M = {}

---@class llAnalyzer.Step
---@field step integer
---@field pass string
---@field size string
---@field after string[]
---@field position lsp.Position
---@field verdict? string

---@class llAnalyzer.History
---@field function string
---@field steps llAnalyzer.Step[]
---@field current? integer
---@field previous? lsp.Position
---@field next? lsp.Position

---Only the line of a position matters to these requests.
---@param method string
---@param receive fun(answer: any)
local function request_at_cursor(method, receive)
  local position = { line = vim.fn.line('.') - 1, character = 0 }
  panes.request(vim.api.nvim_get_current_buf(), method, { position = position }, receive)
end

---@param receive fun(history: llAnalyzer.History)
local function with_history(receive)
  request_at_cursor('history', function(histories)
    if histories and histories[1] then
      receive(histories[1])
    else
      plugin.notify('the cursor is not in a dump of a pass log')
    end
  end)
end

---@param window integer
---@param position lsp.Position
local function go_to(window, position)
  vim.api.nvim_win_call(window, function()
    vim.cmd("normal! m'")
    vim.api.nvim_win_set_cursor(window, { position.line + 1, position.character })
  end)
end

---Opens the diff at once, and puts the verdict above it when that is known.
---@param log integer
---@param step integer
local function show_step(log, step)
  ---@param answer { report: string[], old: string, new: string }
  ---@return string, string
  local function sides(answer)
    local heading = '; ' .. table.concat(answer.report, '\n; ') .. '\n'
    return heading .. answer.old, heading .. answer.new
  end
  panes.request(log, 'step', { step = step }, function(answer)
    if not answer then
      return
    end
    local left, right = panes.diff_tab(sides(answer))
    panes.request(log, 'step', { step = step, validate = true }, function(judged)
      local old, new = sides(judged or answer)
      panes.set(left, old)
      panes.set(right, new)
    end)
  end)
end

---@param direction 'previous'|'next'
function M.go_to_change(direction)
  local window = vim.api.nvim_get_current_win()
  with_history(function(history)
    if history[direction] then
      go_to(window, history[direction])
    else
      plugin.notify(('%s has no %s change in this log'):format(history['function'], direction))
    end
  end)
end

function M.diff()
  local log = vim.api.nvim_get_current_buf()
  with_history(function(history)
    if history.current then
      show_step(log, history.current)
    else
      plugin.notify(('no pass has changed %s up to here'):format(history['function']))
    end
  end)
end

---@param history llAnalyzer.History
---@return string
local function listing(history)
  local lines = { ('%s: %d steps'):format(history['function'], #history.steps) }
  for _, step in ipairs(history.steps) do
    table.insert(lines, vim.trim(('%-30s %-10s %s'):format(step.pass, step.size, step.verdict or '')))
  end
  return table.concat(lines, '\n')
end

---Lists the steps of the function at the cursor, and fills in their verdicts one by one.
function M.history()
  local log, window = vim.api.nvim_get_current_buf(), vim.api.nvim_get_current_win()
  with_history(function(history)
    local list = panes.new('', listing(history))
    vim.api.nvim_open_win(list, true, { split = 'left', win = window, width = 54 })
    ---@param key string
    ---@param description string
    ---@param run fun(step: llAnalyzer.Step)
    local function on_step(key, description, run)
      vim.keymap.set('n', key, function()
        local step = history.steps[vim.fn.line('.') - 1]
        if step then
          run(step)
        end
      end, { buffer = list, desc = description })
    end
    on_step('<CR>', 'Show the diff of this step', function(step)
      show_step(log, step.step)
    end)
    on_step('o', 'Go to the dump of this step', function(step)
      go_to(window, step.position)
    end)
    vim.keymap.set('n', 'q', vim.cmd.close, { buffer = list, desc = 'Close the list' })

    ---@param index integer
    local function judge(index)
      local step = history.steps[index]
      if step and vim.api.nvim_buf_is_valid(list) and vim.api.nvim_buf_is_loaded(log) then
        panes.request(log, 'step', { step = step.step, validate = true }, function(answer)
          step.verdict = answer and answer.verdict
          panes.set(list, listing(history))
          judge(index + 1)
        end)
      end
    end
    judge(1)
  end)
end

---@param event 'introduced'|'removed'
function M.go_to_pass(event)
  local window = vim.api.nvim_get_current_win()
  request_at_cursor('provenance', function(provenance)
    local sighting = provenance and provenance[event]
    if not sighting then
      return plugin.notify(provenance and 'no pass in this log removes it' or 'the cursor is not on an instruction of a pass log')
    end
    go_to(window, sighting.position)
    local step = sighting.step --[[@as llAnalyzer.Step?]]
    if not step then
      return plugin.notify('it is in the first version of the function', vim.log.levels.INFO)
    end
    local others = #step.after > 0 and ', or before it by ' .. table.concat(step.after, ', ') or ''
    plugin.notify(('it was %s by %s%s'):format(event, step.pass, others), vim.log.levels.INFO)
  end)
end

function M.extract()
  request_at_cursor('extractDump', function(text)
    if text then
      vim.cmd.vnew()
      vim.api.nvim_buf_set_lines(0, 0, -1, true, vim.split(text, '\r?\n', { trimempty = true }))
      vim.bo.filetype = 'llvm'
    end
  end)
end

---@param path string The older build. If it is empty, the user is asked.
function M.compare(path)
  if path == '' then
    return vim.ui.input({ prompt = 'Compare with: ', completion = 'file' }, function(typed)
      if typed and typed ~= '' then
        M.compare(typed)
      end
    end)
  end
  local file, failure = io.open(vim.fs.normalize(path), 'rb')
  local old = file and file:read('*a')
  if file then
    file:close()
  end
  if not old then
    return plugin.notify('cannot read ' .. (failure or path))
  end
  panes.request(vim.api.nvim_get_current_buf(), 'compare', { old = old }, function(sides)
    if sides then
      panes.diff_tab(sides.old, sides.new)
    end
  end)
end

return M
