-- Drives `dedalus-sm lsp` with Neovim's own client. scripts/test-editors.sh runs it with no screen.

-- A test that waits so many milliseconds has hung.
local HUNG = 120000

local function expect(found, wanted)
  assert(vim.deep_equal(found, wanted), vim.inspect(found) .. " is not " .. vim.inspect(wanted))
end

local function lines()
  return vim.api.nvim_buf_get_lines(0, 0, -1, true)
end

local function type_in(text)
  vim.api.nvim_buf_set_lines(0, 0, -1, true, text)
end

-- Waits for so many marks, and gives the code of each with the text under it.
local function marks(count)
  local function has_all()
    return #vim.diagnostic.get(0) == count
  end
  assert(vim.wait(HUNG, has_all), vim.inspect(vim.diagnostic.get(0)))
  return vim.tbl_map(function(mark)
    return mark.code .. " " .. lines()[mark.lnum + 1]:sub(mark.col + 1, mark.end_col)
  end, vim.diagnostic.get(0))
end

-- Puts the cursor on the first `words`, and sends a request from there.
local function ask(method, words, more)
  vim.fn.cursor(1, 1)
  assert(vim.fn.search([[\C\V]] .. words, "c") > 0, words)
  local params = vim.tbl_extend("force", vim.lsp.util.make_position_params(0, "utf-16"), more or {})
  local _, answer = next(assert(vim.lsp.buf_request_sync(0, method, params, HUNG)))
  expect(answer.error or answer.err, nil)
  return answer.result
end

local function test()
  local folder = vim.fn.tempname() .. "/é ü"
  vim.fn.mkdir(folder, "p")
  vim.fn.writefile({ '#node a { Näme("😀"). Näme("x"). }' }, folder .. "/net.ded")
  vim.cmd("edit " .. vim.fn.fnameescape(folder .. "/main.ded"))
  local main, status = vim.api.nvim_get_current_buf(), nil
  local client = (vim.lsp.start or vim.lsp.start_client)({
    name = "dedalus-sm",
    cmd = { "dedalus-sm", "lsp" },
    root_dir = folder,
    on_exit = function(code)
      status = code
    end,
  })
  vim.lsp.buf_attach_client(main, client)

  type_in({ '#include "net.ded".', '/* 😀 */ T(x) ← Näme(x, x).', 'U("😀", ü) <- T(_).' })
  expect(marks(2), { "arity Näme", "unsafe ü" })
  type_in({ '#include "net.ded".', "/* 😀 */ T(x)←Näme(x).", '#never "é": T("😀").' })
  marks(0)

  local hover = ask("textDocument/hover", "T(x)")
  expect(hover.contents.value, "T/1: deduced\nStratum 1.")
  local places = vim.lsp.util.locations_to_items(ask("textDocument/definition", "Näme"), "utf-16")
  expect({ vim.fn.fnamemodify(places[1].filename, ":t"), places[1].col }, { "net.ded", 11 })
  local context = { includeDeclaration = true }
  expect(#ask("textDocument/references", "Näme", { context = context }), 3)
  expect(ask("textDocument/documentSymbol", "T")[1].name, "T/1")
  local labels = vim.tbl_map(function(item)
    return item.label
  end, ask("textDocument/completion", "T(x)"))
  assert(vim.tbl_contains(labels, "Näme"))

  local renaming = ask("textDocument/rename", "Näme", { newName = "Ñ" })
  vim.lsp.util.apply_workspace_edit(renaming, "utf-16")
  vim.cmd("silent wall")
  expect(vim.fn.readfile(folder .. "/net.ded"), { '#node a { Ñ("😀"). Ñ("x"). }' })
  vim.lsp.util.apply_text_edits(ask("textDocument/formatting", "T"), main, "utf-16")
  expect(lines(), { '#include "net.ded".', "/* 😀 */ T(x) ← Ñ(x).", '#never "é": T("😀").' })

  local action = ask("textDocument/codeAction", "T")[1]
  expect(ask("workspace/executeCommand", "T", action).outcome, "no")
  expect(marks(2), { 'fails #never "é": T("😀").', "suspect T(x) ← Ñ(x)." })

  vim.lsp.stop_client(client)
  assert(vim.wait(HUNG, function()
    return status ~= nil
  end))
  expect(status, 0)
end

local has_passed, failure = xpcall(test, debug.traceback)
io.stdout:write(has_passed and "Neovim: ok\n" or failure .. "\n")
vim.cmd(has_passed and "qall!" or "cquit")
