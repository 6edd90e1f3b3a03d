if vim.g.loaded_ll_analyzer then
  return
end
vim.g.loaded_ll_analyzer = true

if vim.fn.has('nvim-0.11') == 0 then
  vim.notify('ll-analyzer needs Neovim 0.11 or later', vim.log.levels.WARN)
  return
end

-- Neovim may take `.ll` for a Lex scanner. A pass log is known by its first line.
vim.filetype.add({
  extension = { ll = 'llvm' },
  pattern = {
    ['.*'] = {
      function(_, buffer)
        local first = buffer and vim.api.nvim_buf_get_lines(buffer, 0, 1, false)[1] or ''
        return first:find('^;? ?%*%*%* IR Dump ') and 'llvm' or nil
      end,
      { priority = -math.huge },
    },
  },
})
vim.lsp.enable('ll-analyzer')

vim.api.nvim_create_user_command('LLAnalyzer', function(command)
  if command.args == '' then
    require('ll-analyzer').choose()
  else
    require('ll-analyzer').run(vim.trim(command.args))
  end
end, {
  nargs = '?',
  desc = 'Graphs, outlining and the server of ll-analyzer',
  complete = function(typed, line)
    if line:find('%scompare%s') then
      return vim.fn.getcompletion(typed, 'file')
    end
    return require('ll-analyzer').complete(typed)
  end,
})

local group = vim.api.nvim_create_augroup('ll-analyzer', {})
vim.api.nvim_create_autocmd('LspAttach', {
  group = group,
  callback = function(event)
    local client = vim.lsp.get_client_by_id(event.data.client_id)
    if client and client.name == 'll-analyzer' and vim.g.ll_analyzer_inlay_hints ~= false then
      vim.lsp.inlay_hint.enable(true, { bufnr = event.buf })
    end
  end,
})
vim.api.nvim_create_autocmd('BufReadPost', {
  group = group,
  pattern = '*.bc',
  nested = true,
  callback = function(event)
    require('ll-analyzer.bitcode').show(event.buf)
  end,
})

vim.api.nvim_set_hl(0, '@lsp.mod.dead.llvm', { link = 'DiagnosticUnnecessary', default = true })
vim.api.nvim_set_hl(0, '@lsp.type.label.llvm', { link = '@label', default = true })
vim.api.nvim_set_hl(0, '@lsp.type.modifier.llvm', { link = '@keyword.modifier', default = true })
vim.api.nvim_set_hl(0, '@lsp.type.directive.llvm', { link = 'SpecialComment', default = true })
