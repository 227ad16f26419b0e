" Comments and formatting are C's.
runtime! ftplugin/c.vim
