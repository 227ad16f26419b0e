" Indentation is C's.
runtime! indent/c.vim
