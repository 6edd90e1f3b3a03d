local plugin = require('ll-analyzer')

---A code lens names its place, and the commands work at the cursor.
---@param name string
---@return fun(command: lsp.Command, context: table)
local function from_lens(name)
  return function(command)
    local place = command.arguments[2] --[[@as lsp.Position]]
    vim.api.nvim_win_set_cursor(0, { place.line + 1, 0 })
    plugin.run(name)
  end
end

---@type vim.lsp.Config
return {
  cmd = { plugin.binary(), '--stdio' },
  filetypes = { 'llvm' },
  -- One server for all files, so that a declaration leads to its definition in any of them.
  reuse_client = function(client, config)
    return client.name == config.name and not client:is_stopped()
  end,
  capabilities = { experimental = { llAnalyzer = true } },
  commands = {
    ['ll-analyzer.showCfg'] = from_lens('cfg'),
    ['ll-analyzer.outline'] = from_lens('outline'),
  },
  handlers = {
    ---@param status { uri: string, version: integer, state: string }
    ['ll-analyzer/status'] = function(_, status)
      local buffer = vim.uri_to_bufnr(status.uri)
      vim.b[buffer].ll_analyzer_status = status.state
      if status.state ~= 'analyzing' then
        vim.api.nvim_exec_autocmds('User', { pattern = 'LLAnalyzerAnalyzed', data = { buffer = buffer } })
      end
    end,
  },
}
