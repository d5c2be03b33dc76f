-- Edits the open file in headless Neovim as a user would, and prints what was seen as JSON.

local PATIENCE = 120000
local seen = {}

local function diagnostics()
  return vim.diagnostic.get(0)
end

local function wait_for(count)
  assert(vim.wait(PATIENCE, function() return #diagnostics() == count end, 10), "no " .. count .. " diagnostics")
end

local function ask(method, parameters)
  local _, answer = next(vim.lsp.buf_request_sync(0, method, parameters, PATIENCE))
  return answer.result
end

local function drive()
  local client = vim.lsp.start_client({ cmd = { vim.env.GOESRED, "lsp" }, root_dir = vim.fn.getcwd() })
  vim.lsp.buf_attach_client(0, client)

  local fake = '    total("é😀"); assert True'
  vim.api.nvim_buf_set_lines(0, 1, 2, true, { fake })
  wait_for(1)
  local found = diagnostics()[1]
  seen.marked = fake:sub(found.col + 1, found.end_col)

  vim.api.nvim_win_set_cursor(0, { 2, found.col })
  seen.hover = ask("textDocument/hover", vim.lsp.util.make_position_params()).contents.value
  local parameters = vim.lsp.util.make_range_params()
  parameters.context = { diagnostics = {} }
  vim.lsp.util.apply_workspace_edit(ask("textDocument/codeAction", parameters)[1].edit, "utf-16")
  wait_for(0)
  seen.fixed = vim.api.nvim_buf_get_lines(0, 0, 1, true)[1]

  vim.api.nvim_buf_set_lines(0, 0, 1, true, {})
  wait_for(1)
  vim.api.nvim_buf_set_lines(0, 1, 2, true, { '    assert total("é😀") == 2' })
  wait_for(0)
end

local _, fault = pcall(drive)
seen.fault = fault
io.stdout:write(vim.fn.json_encode(seen))
vim.cmd("qall!")
