-- Drives the plugin and the real server in headless Neovim. server/tests/editors.rs starts it.

local function wait(what, condition)
  assert(vim.wait(60000, condition, 10), 'timed out waiting for ' .. what)
end

local function text(buffer)
  return table.concat(vim.api.nvim_buf_get_lines(buffer or 0, 0, -1, true), '\n')
end

local function errors()
  return vim.diagnostic.get(0, { severity = vim.diagnostic.severity.ERROR })
end

local function diagnostic(code)
  return vim.iter(vim.diagnostic.get(0)):find(function(found)
    return found.code == code
  end)
end

local function go_to(pattern)
  vim.fn.cursor(1, 1)
  assert(vim.fn.search(pattern) > 0, 'the file has no ' .. pattern)
end

local function other_window()
  return vim.iter(vim.api.nvim_list_wins()):find(function(window)
    return window ~= vim.api.nvim_get_current_win()
  end)
end

local function assert_valid()
  local result = vim.system({ 'llvm-as-22', '-disable-output' }, { stdin = text() }):wait()
  assert(result.code == 0, result.stderr)
end

---Makes a change and waits until the server has analysed it.
local function settle(change)
  local is_analysed = false
  vim.api.nvim_create_autocmd('User', {
    pattern = 'LLAnalyzerAnalyzed',
    once = true,
    callback = function()
      is_analysed = true
    end,
  })
  change()
  wait('the analyses', function()
    return is_analysed
  end)
end

local tests = {}

local function test(name, run)
  table.insert(tests, { name = name, run = run })
end

test('the tour gets its diagnostics with no configuration', function()
  settle(function()
    vim.cmd.edit('examples/tour.ll')
  end)
  assert(vim.bo.filetype == 'llvm' and #errors() == 0)
  for _, code in ipairs({ 'dead-code', 'endless-loop', 'similar-region' }) do
    assert(diagnostic(code), 'no ' .. code)
  end
end)

test('hover shows the state of an abstract attribute', function()
  go_to([[^define .*\zs@]])
  vim.lsp.buf.hover()
  wait('the hover', other_window)
  local hover = text(vim.api.nvim_win_get_buf(other_window()))
  assert(hover:find('AAWillReturn'), hover)
  vim.api.nvim_win_close(other_window(), true)
end)

test('a broken line is one error, until it is repaired', function()
  go_to([[^  %\S\+ = add ]])
  local line = vim.api.nvim_get_current_line()
  settle(function()
    vim.api.nvim_set_current_line((line:gsub(',', '', 1)))
  end)
  assert(#errors() == 1 and errors()[1].lnum == vim.fn.line('.') - 1, vim.inspect(errors()))
  settle(function()
    vim.api.nvim_set_current_line(line)
  end)
  assert(#errors() == 0)
end)

test('the quick fix outlines, and one undo restores the text', function()
  local before = text()
  local region = assert(diagnostic('similar-region'))
  vim.fn.cursor(region.lnum + 1, region.col + 1)
  vim.go.undolevels = vim.go.undolevels -- Starts a new undo step, as a typed command would.
  settle(function()
    vim.cmd('LLAnalyzer outline')
  end)
  assert(select(2, text():gsub('\ndefine ', '')) == select(2, before:gsub('\ndefine ', '')) + 1)
  assert_valid()
  settle(vim.cmd.undo)
  assert(text() == before)
end)

test('rename changes every use', function()
  go_to([[^  %\zs\S\+ = add ]])
  settle(function()
    vim.lsp.buf.rename('größe 𝄞')
  end)
  assert(select(2, text():gsub('%%"größe 𝄞"', '')) > 1)
  assert_valid()
end)

test('the graph lists the blocks, and <CR> goes to one', function()
  local source = vim.api.nvim_get_current_win()
  go_to([[^  br i1 ]])
  vim.cmd('LLAnalyzer cfg')
  local graph = vim.api.nvim_win_get_buf(other_window())
  wait('the graph', function()
    return text(graph):find('→')
  end)
  vim.api.nvim_set_current_win(other_window())
  vim.fn.cursor(3, 1)
  local block = vim.api.nvim_get_current_line():match('%%(%S+)')
  vim.api.nvim_feedkeys(vim.keycode('<CR>'), 'x', false)
  assert(vim.api.nvim_get_current_win() == source)
  assert(vim.startswith(vim.api.nvim_get_current_line(), block .. ':'))
  vim.cmd.only()
end)

test('there is highlighting with and without tree-sitter', function()
  go_to([[^  %.* = \zsadd ]])
  assert(vim.fn.synIDattr(vim.fn.synID(vim.fn.line('.'), vim.fn.col('.'), 1), 'name') == 'llvmOpcode')
  vim.cmd('LLAnalyzer parser')
  assert(not vim.treesitter.get_parser():parse()[1]:root():has_error())
  assert(vim.list_contains(vim.treesitter.get_captures_at_cursor(), 'keyword'))
  for _, name in ipairs({ 'folds', 'locals', 'textobjects' }) do
    local query = assert(vim.treesitter.query.get('ll_analyzer', name), name)
    assert(query:iter_captures(vim.treesitter.get_parser():parse()[1]:root(), 0)(), name)
  end
end)

test('a chosen LLVM release applies to the open file', function()
  local client = vim.lsp.get_clients({ bufnr = 0 })[1]
  local function choose(version)
    client.settings = { ['ll-analyzer'] = { llvm = { version = version } } }
    client:notify('workspace/didChangeConfiguration', { settings = client.settings })
  end
  choose(14)
  wait('the errors of LLVM 14', function()
    return diagnostic('newer-syntax')
  end)
  choose(vim.NIL)
  wait('no error', function()
    return #errors() == 0
  end)
end)

test('the server restarts', function()
  local old = vim.lsp.get_clients({ bufnr = 0 })[1].id
  settle(function()
    vim.cmd('LLAnalyzer restart')
  end)
  wait('one new server', function()
    local clients = vim.lsp.get_clients({ bufnr = 0 })
    return #clients == 1 and clients[1].id ~= old
  end)
end)

test('the health check passes, and the help opens', function()
  vim.cmd('checkhealth ll-analyzer')
  wait('the report', function()
    return text():find('parser is built')
  end)
  assert(not text():find('ERROR') and not text():find('WARNING'), text())
  vim.cmd('help :LLAnalyzer')
end)

local failures = 0
for _, case in ipairs(tests) do
  local passed, failure = xpcall(case.run, debug.traceback)
  io.stdout:write(passed and 'ok ' or 'FAILED ', case.name, '\n', passed and '' or failure .. '\n')
  failures = failures + (passed and 0 or 1)
end
vim.cmd.cquit({ count = failures, bang = true })
