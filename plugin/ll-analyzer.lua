-- Plugin managers put a repository's root on Neovim's runtime path. The plugin is in editors/nvim.
local root = vim.fs.dirname(vim.fs.dirname(debug.getinfo(1, 'S').source:sub(2)))
vim.opt.runtimepath:prepend(root .. '/editors/nvim')
dofile(root .. '/editors/nvim/plugin/ll-analyzer.lua')
