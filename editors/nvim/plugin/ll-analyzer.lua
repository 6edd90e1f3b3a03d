if vim.g.loaded_ll_analyzer then
  return
end
vim.g.loaded_ll_analyzer = true

if vim.fn.has('nvim-0.11') == 0 then
  vim.notify('ll-analyzer needs Neovim 0.11 or later', vim.log.levels.WARN)
  return
end

-- Neovim may take `.ll` for a Lex scanner.
vim.filetype.add({ extension = { ll = 'llvm' } })
vim.lsp.enable('ll-analyzer')

vim.api.nvim_create_user_command('LLAnalyzer', function(command)
  require('ll-analyzer').run(command.args)
end, {
  nargs = 1,
  desc = 'Graphs, outlining and the server of ll-analyzer',
  complete = function(typed)
    return require('ll-analyzer').complete(typed)
  end,
})

vim.api.nvim_set_hl(0, '@lsp.mod.dead.llvm', { link = 'DiagnosticUnnecessary', default = true })
vim.api.nvim_set_hl(0, '@lsp.type.label.llvm', { link = '@label', default = true })
vim.api.nvim_set_hl(0, '@lsp.type.modifier.llvm', { link = '@keyword.modifier', default = true })
