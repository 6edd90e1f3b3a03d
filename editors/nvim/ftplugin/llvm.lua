vim.bo.commentstring = '; %s'
vim.bo.comments = ':;'
vim.bo.expandtab = true
vim.bo.shiftwidth = 2
vim.opt_local.iskeyword:append({ '.', '-', '$' })
vim.b.undo_ftplugin = 'setlocal commentstring< comments< expandtab< shiftwidth< iskeyword<'

local command = vim.lsp.config['ll-analyzer'].cmd
if type(command) == 'table' and vim.fn.executable(command[1]) == 0 then
  vim.notify_once('ll-analyzer: the server was not found; see :checkhealth ll-analyzer', vim.log.levels.WARN)
end
require('ll-analyzer.parser').start(vim.api.nvim_get_current_buf())
