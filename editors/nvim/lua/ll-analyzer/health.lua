-- `:checkhealth ll-analyzer`

local M = {}

local function check_server()
  local command = vim.lsp.config['ll-analyzer'].cmd
  if type(command) ~= 'table' then
    return vim.health.info('Your configuration starts the server with a function')
  end
  local root = require('ll-analyzer').root
  local advice = ('Run `cargo install --locked --path %s/server`, then restart Neovim'):format(root)
  if vim.fn.executable(command[1]) == 0 then
    return vim.health.error(('`%s` was not found'):format(command[1]), advice)
  end
  local result = vim.system({ command[1], '--version' }, { text = true }):wait(10000)
  if result.code == 0 then
    vim.health.ok(('%s (%s)'):format(vim.trim(result.stdout), vim.fn.exepath(command[1])))
  else
    vim.health.error(('`%s --version` failed: %s'):format(command[1], result.stderr), advice)
  end
end

function M.check()
  vim.health.start('ll-analyzer')
  check_server()
  if vim.filetype.match({ filename = 'a.ll' }) == 'llvm' then
    vim.health.ok('`.ll` files have the filetype `llvm`')
  else
    vim.health.warn('Something else claims `.ll` files', 'Run `:set filetype=llvm` in them')
  end
  if require('ll-analyzer.parser').is_built() then
    vim.health.ok('The tree-sitter parser is built')
  else
    vim.health.info('For tree-sitter folds and text objects, run `:LLAnalyzer parser`')
  end
end

return M
