-- The subcommands of `:LLAnalyzer`, and what the plugin's other files share.

local M = {}

---The checkout that this plugin is in.
---@type string
M.root = vim.fn.fnamemodify(vim.fn.resolve(debug.getinfo(1, 'S').source:sub(2)), ':p:h:h:h:h:h')

---The server on the PATH, or else the one that was built in the checkout.
---@return string
function M.binary()
  local built = M.root .. '/target/release/ll-analyzer'
  local prefers_built = vim.fn.executable('ll-analyzer') == 0 and vim.fn.executable(built) == 1
  return prefers_built and built or 'll-analyzer'
end

---@param message string
---@param level? integer
function M.notify(message, level)
  vim.notify('ll-analyzer: ' .. message, level or vim.log.levels.WARN)
end

---The server that a buffer is attached to. If there is none, says so.
---@param buffer integer
---@return vim.lsp.Client?
function M.client(buffer)
  local client = vim.lsp.get_clients({ bufnr = buffer, name = 'll-analyzer' })[1]
  if not client then
    M.notify('no server is attached to this buffer; see :checkhealth ll-analyzer')
  end
  return client
end

local function outline()
  if M.client(0) then
    vim.lsp.buf.code_action({
      apply = true,
      context = { only = { 'quickfix.outline' } },
    })
  end
end

---Attaches a buffer that Neovim does not attach by itself.
---@param buffer integer
function M.attach(buffer)
  local config = assert(vim.lsp.config['ll-analyzer'])
  vim.lsp.start(config, { bufnr = buffer, reuse_client = config.reuse_client })
end

local function restart()
  for _, client in ipairs(vim.lsp.get_clients({ name = 'll-analyzer' })) do
    client:stop()
  end
  for _, buffer in ipairs(vim.api.nvim_list_bufs()) do
    if vim.bo[buffer].filetype == 'llvm' and (vim.bo[buffer].buftype == '' or vim.b[buffer].ll_analyzer_bitcode) then
      M.attach(buffer)
    end
  end
end

---Each gets what was typed after its name.
---@type table<string, fun(rest: string)>
local subcommands = {
  cfg = function()
    require('ll-analyzer.graph').open({ dominators = false })
  end,
  dominators = function()
    require('ll-analyzer.graph').open({ dominators = true })
  end,
  dot = function()
    require('ll-analyzer.graph').open_dot()
  end,
  outline = outline,
  source = function()
    require('ll-analyzer.source').show_source()
  end,
  ir = function()
    require('ll-analyzer.source').show_instructions()
  end,
  run = function()
    require('ll-analyzer.run').run()
  end,
  test = function()
    require('ll-analyzer.test').run()
  end,
  ['update-checks'] = function()
    require('ll-analyzer.test').update(vim.api.nvim_get_current_buf())
  end,
  history = function()
    require('ll-analyzer.passes').history()
  end,
  previous = function()
    require('ll-analyzer.passes').go_to_change('previous')
  end,
  next = function()
    require('ll-analyzer.passes').go_to_change('next')
  end,
  diff = function()
    require('ll-analyzer.passes').diff()
  end,
  introduced = function()
    require('ll-analyzer.passes').go_to_pass('introduced')
  end,
  removed = function()
    require('ll-analyzer.passes').go_to_pass('removed')
  end,
  extract = function()
    require('ll-analyzer.passes').extract()
  end,
  compare = function(path)
    require('ll-analyzer.passes').compare(path)
  end,
  opt = function(arguments)
    require('ll-analyzer.live').start('opt', arguments)
  end,
  llc = function(arguments)
    require('ll-analyzer.live').start('llc', arguments)
  end,
  view = function(view)
    require('ll-analyzer.live').choose_view(view)
  end,
  restart = restart,
  log = function()
    vim.cmd.tabnew(vim.fn.fnameescape(vim.lsp.log.get_filename()))
  end,
  parser = function()
    require('ll-analyzer.parser').build()
  end,
}

---@param typed string
---@return string[]
function M.complete(typed)
  local names = vim.tbl_filter(function(name)
    return vim.startswith(name, typed)
  end, vim.tbl_keys(subcommands))
  table.sort(names)
  return names
end

---@param typed string A subcommand's name, and its argument if it takes one.
function M.run(typed)
  local name, rest = typed:match('^(%S*)%s*(.*)$')
  local subcommand = subcommands[name]
  if subcommand then
    subcommand(rest)
  else
    M.notify(('`%s` is none of: %s'):format(name, table.concat(M.complete(''), ', ')))
  end
end

---Offers the subcommands, and runs the one that is chosen.
function M.choose()
  vim.ui.select(M.complete(''), { prompt = 'LLAnalyzer' }, function(name)
    if name then
      M.run(name)
    end
  end)
end

return M
