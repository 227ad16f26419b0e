autocmd BufNewFile,BufRead *.sprat setfiletype sprat
