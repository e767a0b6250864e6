vim.filetype.add({ extension = { skillguard = "skillguard" } })
vim.lsp.config("skillc", { cmd = { "skillc", "lsp" }, filetypes = { "skillguard" }, root_markers = { ".git", "SKILL.md" } })
vim.lsp.enable("skillc")

-- Colours, if the tree-sitter parser is installed.
vim.api.nvim_create_autocmd("FileType", {
  pattern = "skillguard",
  callback = function(event)
    if vim.treesitter.language.add("skillguard") then
      vim.treesitter.start(event.buf, "skillguard")
    end
  end,
})
