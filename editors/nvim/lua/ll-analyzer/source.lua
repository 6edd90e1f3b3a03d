-- Source and IR side by side: from an instruction to its line, and from a line to its instructions.

local plugin = require('ll-analyzer')

local M = {}

---@class llAnalyzer.Frame
---@field path string
---@field function? string
---@field location? lsp.Location
---@field preferred boolean

---@param client vim.lsp.Client
---@param method string
---@param receive fun(answer: table[])
local function request(client, method, receive)
  client:request(method, vim.lsp.util.make_position_params(0, client.offset_encoding), function(failure, answer)
    if failure then
      plugin.notify(failure.message)
    else
      receive(answer or {})
    end
  end)
end

---Goes to a place in the window that shows its file, or else in a new one beside this.
---@param client vim.lsp.Client
---@param location lsp.Location
local function go_beside(client, location)
  local window = vim.fn.bufwinid(vim.uri_to_bufnr(location.uri))
  if window == -1 then
    vim.cmd.vsplit()
  else
    vim.api.nvim_set_current_win(window)
  end
  vim.lsp.util.show_document(location, client.offset_encoding)
end

function M.show_source()
  local client = plugin.client(0)
  if not client then
    return
  end
  ---@param frames llAnalyzer.Frame[]
  request(client, 'll-analyzer/source', function(frames)
    local frame = vim.iter(frames):find(function(frame)
      return frame.preferred
    end)
    if not frame then
      plugin.notify('there is no source line here: it takes a !dbg with a line')
    elseif type(frame.location) ~= 'table' then
      plugin.notify(('%s is not on this machine; say where it is in the setting sourceMap'):format(frame.path))
    else
      go_beside(client, frame.location)
    end
  end)
end

---Goes to the first instruction, and puts them all in the quickfix list.
function M.show_instructions()
  local client = vim.lsp.get_clients({ name = 'll-analyzer' })[1]
  if not client then
    return plugin.notify('open the .ll file first')
  end
  ---@param locations lsp.Location[]
  request(client, 'll-analyzer/instructions', function(locations)
    if #locations == 0 then
      return plugin.notify('no instruction of an open .ll file comes from this line')
    end
    local items = vim.lsp.util.locations_to_items(locations, client.offset_encoding)
    vim.fn.setqflist({}, ' ', { title = 'LLAnalyzer ir', items = items })
    go_beside(client, locations[1])
  end)
end

return M
