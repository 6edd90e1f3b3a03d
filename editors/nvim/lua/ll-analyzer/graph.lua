-- A side window that lists the blocks of the function at the cursor, and follows the cursor.

local plugin = require('ll-analyzer')

local M = {}

---@class llAnalyzer.Block
---@field name string
---@field range lsp.Range
---@field depth integer In loops, or in the dominator tree.
---@field dead boolean
---@field notes string[]
---@field successors string[]

---@class llAnalyzer.Graph
---@field function string
---@field range lsp.Range
---@field dot string
---@field blocks llAnalyzer.Block[]

---@class llAnalyzer.View
---@field source integer The window with the IR.
---@field buffer integer
---@field dominators boolean
---@field graph? llAnalyzer.Graph

local namespace = vim.api.nvim_create_namespace('ll-analyzer.graph')
local DEEPEST_INDENT = 20

---@param window integer
---@param options { dominators: boolean, instructions: boolean }
---@param receive fun(graph: llAnalyzer.Graph?)
local function request(window, options, receive)
  local buffer = vim.api.nvim_win_get_buf(window)
  local client = plugin.client(buffer)
  if not client then
    return
  end
  local place = vim.lsp.util.make_position_params(window, client.offset_encoding)
  client:request('ll-analyzer/cfg', vim.tbl_extend('force', place, options), function(failure, graph)
    if failure then
      plugin.notify(failure.message)
    else
      receive(graph)
    end
  end, buffer)
end

---@param view llAnalyzer.View
---@param graph llAnalyzer.Graph
local function draw(view, graph)
  view.graph = graph
  local lines = { graph['function'] .. (view.dominators and ': dominator tree' or ': control flow') }
  for _, block in ipairs(graph.blocks) do
    local line = ('  '):rep(math.min(block.depth, DEEPEST_INDENT)) .. block.name
    if not view.dominators and #block.successors > 0 then
      line = line .. ' → ' .. table.concat(block.successors, ', ')
    end
    table.insert(lines, #block.notes > 0 and line .. '  ; ' .. table.concat(block.notes, ', ') or line)
  end
  vim.bo[view.buffer].modifiable = true
  vim.api.nvim_buf_set_lines(view.buffer, 0, -1, true, lines)
  vim.bo[view.buffer].modifiable = false
  vim.api.nvim_buf_clear_namespace(view.buffer, namespace, 0, -1)
  for row, block in ipairs(graph.blocks) do
    if block.dead then
      vim.hl.range(view.buffer, namespace, 'DiagnosticUnnecessary', { row, 0 }, { row, -1 })
    end
  end
end

---Moves the list to the cursor's block. Returns whether the cursor is in the listed function.
---@param view llAnalyzer.View
---@return boolean
local function follow(view)
  local line = vim.api.nvim_win_get_cursor(view.source)[1] - 1
  ---@param range lsp.Range
  local function holds(range)
    return range.start.line <= line and line <= range['end'].line
  end
  local window = vim.fn.bufwinid(view.buffer)
  for row, block in ipairs(view.graph and view.graph.blocks or {}) do
    if window ~= -1 and holds(block.range) then
      vim.api.nvim_win_set_cursor(window, { row + 1, 0 })
    end
  end
  return view.graph ~= nil and holds(view.graph.range)
end

---@param view llAnalyzer.View
local function refresh(view)
  request(view.source, { dominators = view.dominators, instructions = false }, function(graph)
    if graph and vim.api.nvim_buf_is_valid(view.buffer) and vim.api.nvim_win_is_valid(view.source) then
      draw(view, graph)
      follow(view)
    end
  end)
end

---@param view llAnalyzer.View
local function jump(view)
  local block = view.graph and view.graph.blocks[vim.fn.line('.') - 1]
  if block and vim.api.nvim_win_is_valid(view.source) then
    vim.api.nvim_set_current_win(view.source)
    vim.fn.cursor(block.range.start.line + 1, 1)
  end
end

---@param view llAnalyzer.View
local function keep_up_to_date(view)
  local source = vim.api.nvim_win_get_buf(view.source)
  local group = vim.api.nvim_create_augroup('ll-analyzer.graph', {})
  ---@param update fun()
  ---@return fun(): boolean?
  local function while_open(update)
    return function()
      if not (vim.api.nvim_buf_is_valid(view.buffer) and vim.api.nvim_win_is_valid(view.source)) then
        return true
      elseif vim.api.nvim_win_get_buf(view.source) == source then
        update()
      end
    end
  end
  local on_move = while_open(function()
    if not follow(view) then
      refresh(view)
    end
  end)
  local on_analysis = while_open(function()
    refresh(view)
  end)
  vim.api.nvim_create_autocmd('CursorMoved', { group = group, buffer = source, callback = on_move })
  vim.api.nvim_create_autocmd('User', { group = group, pattern = 'LLAnalyzerAnalyzed', callback = on_analysis })
end

---@param lines string[]
---@return integer buffer
local function scratch(lines)
  local buffer = vim.api.nvim_create_buf(false, true)
  vim.api.nvim_buf_set_lines(buffer, 0, -1, true, lines)
  vim.bo[buffer].bufhidden = 'wipe'
  vim.keymap.set('n', 'q', '<Cmd>close<CR>', { buffer = buffer, desc = 'Close the graph' })
  return buffer
end

---@type llAnalyzer.View?
local current

---@param options { dominators: boolean }
function M.open(options)
  if not plugin.client(0) then
    return
  end
  if current and vim.api.nvim_buf_is_valid(current.buffer) then
    vim.api.nvim_buf_delete(current.buffer, { force = true })
  end
  local buffer = scratch({ 'Put the cursor in a function.' })
  local view = { source = vim.api.nvim_get_current_win(), buffer = buffer, dominators = options.dominators }
  current = view
  local window = vim.api.nvim_open_win(buffer, false, { split = 'right', style = 'minimal' })
  vim.wo[window].cursorline = true
  vim.bo[buffer].syntax = 'llvm'
  vim.keymap.set('n', '<CR>', function()
    jump(view)
  end, { buffer = buffer, desc = 'Go to this block' })
  keep_up_to_date(view)
  refresh(view)
end

---Opens the graph as Graphviz text.
function M.open_dot()
  request(0, { dominators = false, instructions = true }, function(graph)
    if not graph then
      return plugin.notify('the cursor is not in a function')
    end
    local buffer = scratch(vim.split(graph.dot, '\n', { trimempty = true }))
    vim.api.nvim_open_win(buffer, true, { split = 'right' })
    vim.bo[buffer].filetype = 'dot'
  end)
end

return M
