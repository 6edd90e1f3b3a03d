local plugin = require('ll-analyzer')

---A code lens names its place, and the commands work at the cursor.
---@param name string
---@return fun(command: lsp.Command, context: table)
local function from_lens(name)
  return function(command, context)
    local place = command.arguments[2] --[[@as lsp.Position]]
    local client = assert(vim.lsp.get_client_by_id(context.client_id))
    local column = vim.str_byteindex(vim.fn.getline(place.line + 1), client.offset_encoding, place.character, false)
    vim.api.nvim_win_set_cursor(0, { place.line + 1, column })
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
  capabilities = { experimental = { llAnalyzer = true, llAnalyzerTests = true } },
  commands = {
    ['ll-analyzer.showCfg'] = from_lens('cfg'),
    ['ll-analyzer.outline'] = from_lens('outline'),
    ---@param command lsp.Command
    ['ll-analyzer.debugCounterexample'] = function(command)
      require('ll-analyzer.run').debug_counterexample(command.arguments[2] --[[@as string]])
    end,
    ['ll-analyzer.offerCheckUpdate'] = function(command)
      require('ll-analyzer.test').offer_update(command)
    end,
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
