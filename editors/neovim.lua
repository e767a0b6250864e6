vim.filetype.add({ extension = { skillguard = "skillguard" } })
vim.lsp.config("skillc", { cmd = { "skillc", "lsp" }, filetypes = { "skillguard" }, root_markers = { ".git", "SKILL.md" } })
vim.lsp.enable("skillc")
