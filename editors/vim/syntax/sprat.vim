" SPRAT is C with kernels and streams. Its words are special only in their places, so none is a :syntax keyword.
if exists('b:current_syntax')
  finish
endif

" Unless told, C's syntax takes braces inside brackets for an error. A compound literal is the usual way to pass a struct.
let s:was_told = exists('g:c_no_curly_error')
let g:c_no_curly_error = get(g:, 'c_no_curly_error', 1)
runtime! syntax/c.vim
if !s:was_told
  unlet g:c_no_curly_error
endif
silent! syntax clear cErrInBracket

let s:not_member = '\%(\.\s*\|->\s*\)\@8<!'
let s:stream = 'stream\s*<\s*\h[[:alnum:]_ \t]*>'
let s:gather = '\<gather\_s*\%(([^()]*)\)\=\_s*' . s:stream

" Streams
execute 'syntax match spratType /\<' . s:not_member . '\%(' . s:stream . '\)\@=stream/'
execute 'syntax match spratCall /\<' . s:not_member . '\%(stream\%(Read\|Write\|Get\|Set\|Fill\|Copy\|View\|Slice\|Reshape'
      \ . '\|Alloc\|Wrap\|Free\|Rank\|Extent\|Length\|Sort\|Sync\)\|spratRanks\=\)\ze\s*(/'

" Parameters
execute 'syntax match spratMode /\<\%(in\|out\|inout\|scatter\|append\)\ze\_s\+' . s:stream . '/'
execute 'syntax match spratMode /\%(' . s:gather . '\)\@=gather/ nextgroup=spratEdges skipwhite'
syntax region spratEdges contained matchgroup=spratBracket start=/(/ end=/)/ contains=spratEdge
syntax match spratEdge contained /\<\%(clamp\|zero\|wrap\|mirror\|halo\)\>/
syntax match spratCombine contained containedin=spratParameters /\<\%(reduce\|scan\)\ze\s*(/ nextgroup=spratExtreme skipwhite
syntax region spratExtreme contained matchgroup=spratBracket start=/(\s*\ze\%(min\|max\)\s*)/ end=/\s*)/

" A kernel, or a helper that takes a gather, and the words that only their bodies have
syntax match spratKernel /\<kernel\_s\+\%(map\|reduce\|task\)\ze\_s\+\h/ nextgroup=spratName skipwhite skipempty
syntax match spratName contained /\h\%(\w\|\s*##\s*\)*/ nextgroup=spratParameters skipwhite skipempty
let s:parameters = ' end=/)/ contains=TOP,spratHelper nextgroup=spratBody skipwhite skipempty'
execute 'syntax region spratParameters contained matchgroup=spratBracket start=/(/' . s:parameters
execute 'syntax region spratHelper matchgroup=spratBracket start=/(\ze\%(\_[^;{}()]*,\)\=\_s*' . s:gather . '/' . s:parameters
syntax region spratBody contained matchgroup=spratBracket start=/{/ end=/}/ contains=TOP fold
syntax cluster spratInside contains=spratBody,spratNested,spratAbsolute,spratVariant
for [s:open, s:close] in [['(', ')'], ['{', '}'], ['\[', ']']]
  execute 'syntax region spratNested contained containedin=@spratInside,spratParameters contains=TOP'
        \ . ' matchgroup=spratBracket start=/' . s:open . '/ end=/' . s:close . '/'
endfor
syntax region spratAbsolute contained containedin=@spratInside contains=TOP
      \ matchgroup=spratSubscript start=/[[:alnum:]_)\]]\@1<=\[\[/ end=/]]/
execute 'syntax match spratBuiltin contained containedin=@spratInside /\<' . s:not_member
      \ . '\%(indexof\|extentof\|push\|atomic\%(Add\|Min\|Max\|Exch\|CAS\|Load\)\)\ze\s*(/'

" Variants
syntax match spratVariantWord /\<variant\ze\s*(\s*\%(cpu\|cuda\)\s*)\s*\h\w*\s*=/ nextgroup=spratProcessor skipwhite
syntax region spratProcessor contained matchgroup=spratBracket start=/(/ end=/)/ nextgroup=spratVariant skipwhite
syntax region spratVariant contained start=/\h/ end=/;/ contains=TOP
syntax match spratClause contained containedin=spratVariant /\<\%(when\|tune\)\ze\s*(/

" Pipelines
syntax match spratPipeline /\<pipeline\ze\_s\+\%(for\|while\)\>/
syntax match spratPipeline /\%(^\s*\|[{};]\s*\)\@80<=\<stage\ze\s*\%((\s*\%(replicate\|batch\)\>[^;{]*)\)\=\_s*{/
      \ nextgroup=spratStage skipwhite
syntax region spratStage contained matchgroup=spratBracket start=/(/ end=/)/ contains=TOP
syntax match spratStageOption contained containedin=spratStage /\%([(,]\s*\)\@8<=\%(replicate\|batch\)\>/

" C's brackets and macros admit every group but those in these clusters.
syntax cluster spratPlaced contains=@spratInside,spratEdges,spratEdge,spratCombine,spratExtreme,spratName,
      \spratParameters,spratBuiltin,spratProcessor,spratClause,spratStage,spratStageOption
syntax cluster cParenGroup add=@spratPlaced
syntax cluster cPreProcGroup add=@spratPlaced
syntax cluster cMultiGroup add=@spratPlaced

" Whether a line is in a kernel can depend on text far above it.
syntax sync clear
syntax sync fromstart

highlight default link spratType Type
highlight default link spratKernel Keyword
highlight default link spratName Function
highlight default link spratMode StorageClass
highlight default link spratCombine StorageClass
highlight default link spratEdge Constant
highlight default link spratExtreme Constant
highlight default link spratProcessor Constant
highlight default link spratCall Function
highlight default link spratBuiltin Function
highlight default link spratSubscript Special
highlight default link spratVariantWord Keyword
highlight default link spratClause Keyword
highlight default link spratPipeline Keyword
highlight default link spratStageOption Keyword

let b:current_syntax = 'sprat'
