-- Buffers whose text comes from the server, and the requests that fetch it.

local plugin = require('ll-analyzer')

local M = {}

---Sends one of the server's own requests about a buffer. A null in the answer becomes nil.
---@param buffer integer
---@param method string
---@param params table
---@param receive fun(answer: any)
---@return (fun())? cancel
function M.request(buffer, method, params, receive)
  local client = plugin.client(buffer)
  if not client then
    return nil
  end
  local is_wanted = true
  params = vim.tbl_extend('keep', params, { textDocument = vim.lsp.util.make_text_document_params(buffer) })
  local _, id = client:request('ll-analyzer/' .. method, params, function(failure, answer)
    if is_wanted and failure then
      plugin.notify(failure.message)
    elseif is_wanted then
      is_wanted = false
      receive(answer and vim.json.decode(vim.json.encode(answer), { luanil = { object = true } }))
    end
  end, buffer)
  return function()
    if is_wanted and id then
      is_wanted = false
      client:cancel_request(id)
    end
  end
end

---@param buffer integer
---@param text string
function M.set(buffer, text)
  if vim.api.nvim_buf_is_valid(buffer) then
    vim.bo[buffer].modifiable = true
    vim.api.nvim_buf_set_lines(buffer, 0, -1, true, vim.split(text, '\r?\n', { trimempty = true }))
    vim.bo[buffer].modifiable = false
  end
end

---A read-only buffer that goes when its window does.
---@param syntax string
---@param text string
---@return integer
function M.new(syntax, text)
  local buffer = vim.api.nvim_create_buf(false, true)
  vim.bo[buffer].bufhidden = 'wipe'
  vim.bo[buffer].syntax = syntax
  M.set(buffer, text)
  return buffer
end

---@param window integer
function M.diff(window)
  vim.api.nvim_win_call(window, vim.cmd.diffthis)
  vim.wo[window].foldenable = false
end

---Shows two texts in diff mode, in a tab of their own that q closes.
---@param old string
---@param new string
---@return integer old_buffer, integer new_buffer
function M.diff_tab(old, new)
  local left, right = M.new('llvm', old), M.new('llvm', new)
  vim.cmd('tab sbuffer ' .. left)
  M.diff(vim.api.nvim_get_current_win())
  M.diff(vim.api.nvim_open_win(right, true, { split = 'right' }))
  for _, buffer in ipairs({ left, right }) do
    vim.keymap.set('n', 'q', vim.cmd.tabclose, { buffer = buffer, desc = 'Close the diff' })
  end
  return left, right
end

return M
