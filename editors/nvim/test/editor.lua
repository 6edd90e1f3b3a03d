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

test('inlay hints are on', function()
  wait('a hint', function()
    return #vim.lsp.inlay_hint.get({ bufnr = 0 }) > 0
  end)
end)

test('the bare command offers the others', function()
  local select, offered = vim.ui.select, {}
  vim.ui.select = function(items)
    offered = items
  end
  vim.cmd('LLAnalyzer')
  vim.ui.select = select
  assert(vim.list_contains(offered, 'cfg') and vim.list_contains(offered, 'outline'))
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

test('the lens outlines', function()
  local client, before = vim.lsp.get_clients({ bufnr = 0 })[1], text()
  settle(function()
    client.settings = { ['ll-analyzer'] = { codeLens = { similarRegions = true } } }
    client:notify('workspace/didChangeConfiguration', { settings = client.settings })
  end)
  local params = { textDocument = vim.lsp.util.make_text_document_params() }
  local lens = client:request_sync('textDocument/codeLens', params, 60000).result[1]
  vim.go.undolevels = vim.go.undolevels
  settle(function()
    client:exec_cmd(lens.command, { bufnr = vim.api.nvim_get_current_buf() })
  end)
  assert(text() ~= before)
  settle(vim.cmd.undo)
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
  vim.env.CC = 'cc -O0'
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

test('each buffer with no name gets its own diagnostics', function()
  for _, name in ipairs({ '@first', '@second' }) do
    vim.cmd('enew!')
    vim.api.nvim_set_current_line('@a = global ptr ' .. name)
    vim.cmd('set ft=llvm')
    wait('the error', function()
      return #errors() == 1 and errors()[1].message:find(name)
    end)
  end
end)

local folder = vim.fn.tempname()
vim.fn.mkdir(folder)

test('source and IR lead to each other', function()
  vim.fn.writefile({ 'int twice(int x) {', '  int y = x * 2;', '  return y + 1;', '}' }, folder .. '/twice.c')
  assert(vim.system({ 'clang-22', '-g', '-O1', '-S', '-emit-llvm', 'twice.c' }, { cwd = folder }):wait().code == 0)
  settle(function()
    vim.cmd('edit! ' .. folder .. '/twice.ll')
  end)
  go_to(' = shl ')
  vim.cmd('LLAnalyzer source')
  wait('the source', function()
    return vim.api.nvim_get_current_line() == '  int y = x * 2;'
  end)
  vim.fn.cursor(3, 1)
  vim.cmd('LLAnalyzer ir')
  wait('the IR', function()
    return vim.bo.filetype == 'llvm'
  end)
  assert(#vim.api.nvim_list_wins() == 2 and #vim.fn.getqflist() == 2, vim.inspect(vim.fn.getqflist()))
  vim.cmd('only!')
end)

test('bitcode opens as text that is analysed and cannot be written over it', function()
  local path = folder .. '/packed.bc'
  local function assemble(module)
    assert(vim.system({ 'llvm-as-22', '-o', path }, { stdin = module }):wait().code == 0)
  end
  assemble('define void @f() {\n  store i8 0, ptr null\n  ret void\n}')
  vim.cmd.edit(path)
  wait('the warning', function()
    return diagnostic('undefined-behavior')
  end)
  assert(not vim.bo.modifiable and not pcall(vim.cmd, 'write!'))
  assemble('@rebuilt = global i8 0')
  vim.cmd('edit')
  assert(text():find('@rebuilt'), text())
  vim.lsp.config('ll-analyzer', { settings = { ['ll-analyzer'] = { llvm = { bin = folder } } } })
  vim.cmd('edit')
  assert(text():find('no `llvm-dis` in ' .. folder, 1, true), text())
  vim.fn.writefile({ 'scale = 2' }, folder .. '/script.bc')
  vim.cmd.edit(folder .. '/script.bc')
  assert(vim.bo.filetype == 'bc' and vim.bo.modifiable)
end)

test('a run that stops fills the quickfix list', function()
  vim.cmd('tabnew examples/bug.ll')
  vim.cmd('LLAnalyzer run')
  wait('the report', function()
    return vim.fn.getqflist({ title = true }).title == 'LLAnalyzer run'
  end)
  local first = vim.fn.getqflist()[1]
  assert(first.lnum == 20 and first.text:find('out of bounds'), vim.inspect(first))
  vim.cmd.tabclose()
end)

-- nvim-dap is in no package registry, so a table takes its settings, and the adapter that they name is run.
test('the configuration for nvim-dap debugs the unsaved buffer', function()
  local dap = { adapters = {}, configurations = {} }
  package.loaded.dap = dap
  require('ll-analyzer.run').setup_dap()
  package.loaded.dap = nil
  vim.cmd('tabnew examples/bug.ll')
  vim.cmd('%s/ret i32 0/ret i32 7/ | %s/icmp ule/icmp ult/')
  local configuration = dap.configurations.llvm[1]
  local adapter = dap.adapters[configuration.type]
  local launch = vim.tbl_extend('force', configuration, { program = vim.fn.expand('%:p'), text = configuration.text() })
  vim.cmd('edit! | tabclose')

  local received = ''
  local process = vim.system({ adapter.command, unpack(adapter.args) }, {
    stdin = true,
    stdout = function(_, data)
      received = received .. (data or '')
    end,
  })
  for seq, command in ipairs({ 'initialize', configuration.request, 'configurationDone' }) do
    local body = vim.json.encode({ seq = seq, type = 'request', command = command, arguments = launch })
    process:write(('Content-Length: %d\r\n\r\n%s'):format(#body, body))
  end
  wait('the exit', function()
    return received:find('"exitCode":7')
  end)
  process:write(nil)
  assert(process:wait().code == 0 and received:find('"10\\n"'), received)
end)

test('a test runs only on request, fails at its directive, and gets new checks', function()
  local path, made = folder .. '/fold.ll', folder .. '/made'
  vim.fn.writefile({
    '; RUN: touch %S/made',
    '; RUN: opt -S -passes=instsimplify %s | FileCheck %s',
    'define i32 @f(i32 %x) {',
    '; CHECK-LABEL: @f(',
    '; CHECK-NEXT: ret i32 0',
    '  %y = add i32 %x, 0',
    '  ret i32 %y',
    '}',
  }, path)
  vim.lsp.config('ll-analyzer', { settings = { ['ll-analyzer'] = { llvm = { bin = vim.fs.dirname(vim.fn.resolve(vim.fn.exepath('opt-22'))) } } } })
  settle(function()
    vim.cmd.tabnew(path)
  end)
  local buffer, written = vim.api.nvim_get_current_buf(), text()
  vim.lsp.buf_request_sync(0, 'textDocument/hover', vim.lsp.util.make_position_params(0, 'utf-8'), 60000)
  vim.lsp.buf.format({ timeout_ms = 60000 })
  assert(vim.fn.filereadable(made) == 0)

  vim.cmd('LLAnalyzer test')
  wait('the report', function()
    return vim.fn.getqflist({ title = true }).title == 'LLAnalyzer test'
  end)
  local first = vim.fn.getqflist()[1]
  assert(first.lnum == 5 and first.text:find('ret i32 %x', 1, true), vim.inspect(first))
  assert(vim.fn.filereadable(made) == 1)
  vim.cmd.cclose()

  local function wait_for(words)
    wait(words, function()
      return text(buffer):find(words, 1, true)
    end)
  end
  vim.cmd('LLAnalyzer update-checks')
  wait_for('ret i32 [[X]]')
  vim.cmd.undo()
  assert(text() == written, text())

  local select = vim.ui.select
  vim.ui.select = function(items, options, choose)
    assert(options.prompt:find('`@f` may be stale'), options.prompt)
    choose(items[1], 1)
  end
  go_to('%y = add')
  vim.lsp.buf.code_action({ apply = true, context = { only = { 'refactor.delete-instruction' } } })
  wait_for('CHECK-NEXT:    ret i32 0')
  vim.ui.select = select
  vim.cmd('bwipeout!')
end)

local TWICE = { 'define i32 @twice(i32 %x) {', '  %y = mul i32 %x, 2', '  %z = add i32 %y, 0', '  ret i32 %z', '}' }

---Waits until some window of the tab shows these words.
local function wait_shown(words)
  wait(words, function()
    return vim.iter(vim.fn.tabpagebuflist()):any(function(buffer)
      return text(buffer):find(words, 1, true) ~= nil
    end)
  end)
end

local function edit_new(ending, lines)
  local path = vim.fn.tempname() .. ending
  vim.fn.writefile(lines, path)
  vim.cmd('silent only!')
  settle(function()
    vim.cmd.edit({ path, bang = true })
  end)
  return path
end

test('an instruction of a log leads to the pass that introduced it, and the history to its diff', function()
  local command = { 'opt-22', '-passes=function(instsimplify,instcombine),cgscc(function-attrs)', '-print-changed', '-disable-output' }
  edit_new('.log', vim.split(vim.system(command, { stdin = TWICE }):wait().stderr, '\n'))
  local notify, said = vim.notify, ''
  vim.notify = function(message)
    said = message
  end
  local function wait_said(words)
    wait(words, function()
      return said:find(words, 1, true)
    end)
  end
  go_to('add i32')
  vim.cmd('LLAnalyzer removed')
  wait_said('removed by InstSimplifyPass')
  go_to('shl')
  local first = vim.fn.line('.')
  assert(vim.fn.search('shl', 'W') > first)
  vim.cmd('LLAnalyzer introduced')
  wait_said('introduced by InstCombinePass')
  vim.notify = notify
  assert(vim.fn.line('.') == first)

  vim.cmd('LLAnalyzer history')
  wait_shown('InstCombinePass                +1 -1      correct')
  go_to('InstCombinePass')
  vim.api.nvim_feedkeys(vim.keycode('<CR>'), 'x', false)
  wait_shown('; correct')
  assert(vim.wo.diff and text():find('shl'))
  vim.api.nvim_feedkeys('qq', 'x', false)

  vim.cmd('LLAnalyzer extract')
  wait('the module', other_window)
  assert(text():find('shl'), text())
  assert_valid()
  vim.cmd('bwipeout!')
end)

test('a pipeline runs live, and two builds are compared', function()
  local path = edit_new('.ll', TWICE)
  vim.cmd('LLAnalyzer opt instcombine')
  wait_shown('shl i32 %x, 1')
  wait_shown('@twice: +1 -2, correct')
  vim.api.nvim_buf_set_lines(0, 1, 2, true, { '  %y = mul i32 %x, 256' })
  wait_shown('shl i32 %x, 8')
  vim.cmd('LLAnalyzer view history')
  wait_shown('# InstCombinePass on @twice')
  vim.cmd('LLAnalyzer view diff')
  wait_shown('; @twice: +1 -2, correct')
  vim.cmd('LLAnalyzer opt no-such-pass')
  wait_shown('To repeat it')
  vim.cmd('LLAnalyzer llc -mtriple=aarch64')
  wait_shown('lsl\tw0, w0, #8')
  vim.cmd('silent only!')

  vim.cmd('LLAnalyzer compare ' .. path)
  wait_shown('; @twice: +1 -1')
  vim.cmd.tabclose()
  vim.cmd('bwipeout!')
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
