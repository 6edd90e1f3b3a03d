vim.bo.commentstring = '; %s'
vim.bo.comments = ':;'
vim.bo.expandtab = true
vim.bo.shiftwidth = 2
vim.opt_local.iskeyword:append({ '.', '-', '$' })
vim.b.undo_ftplugin = 'setlocal commentstring< comments< expandtab< shiftwidth< iskeyword<'

-- Neovim sends and finds a document by its name, so a buffer without one would get no diagnostics.
if vim.api.nvim_buf_get_name(0) == '' and vim.bo.buftype == '' then
  vim.api.nvim_buf_set_name(0, ('untitled://nvim-%d/%d.ll'):format(vim.fn.getpid(), vim.fn.bufnr()))
end

local command = vim.lsp.config['ll-analyzer'].cmd
if type(command) == 'table' and vim.fn.executable(command[1]) == 0 then
  vim.notify_once('ll-analyzer: the server was not found; see :checkhealth ll-analyzer', vim.log.levels.WARN)
end
require('ll-analyzer.parser').start(vim.api.nvim_get_current_buf())
