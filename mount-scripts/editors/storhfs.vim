" For vim and nvim. Tells storhfs which text a record's buffer was loaded with, so that its saves are merged
" exactly, and shows why a save was refused.
if exists('g:loaded_storhfs')
  finish
endif
let g:loaded_storhfs = 1

" The kernel's table decides, since anyone can make a directory named .storhfs.
function! s:ControlDirectory(file) abort
  let found = ''
  for line in filereadable('/proc/self/mountinfo') ? readfile('/proc/self/mountinfo') : []
    let fields = split(line, ' ')
    let point = substitute(fields[4], '\\\(\o\o\o\)', '\=nr2char(str2nr(submatch(1), 8))', 'g')
    if stridx(a:file, point . '/') == 0
      let found = fields[3] ==# '/' && stridx(line, ' - fuse.storhfs ') >= 0 ? point . '/.storhfs/' : ''
    endif
  endfor
  return found
endfunction

" The buffer as writefile() takes it, or nothing if the file has other bytes.
function! s:SavedText() abort
  if &modified || index(['', 'utf-8'], &fileencoding) < 0 || &fileformat ==# 'mac'
    return []
  endif
  let lines = map(getline(1, '$'), 'v:val . (&fileformat ==# "dos" ? "\r" : "")')
  let lines[0] = (&bomb ? "\xef\xbb\xbf" : '') . lines[0]
  return lines + (&endofline ? [''] : [])
endfunction

function! s:Tell(lines) abort
  silent! call writefile([fnamemodify(resolve(expand('%:p')), ':t')] + a:lines, b:storhfs_control . 'loaded', 'b')
endfunction

function! s:Errors() abort
  let id = fnamemodify(resolve(expand('%:p')), ':t:r')
  let errors = b:storhfs_control . 'errors'
  return filereadable(errors) ? filter(readfile(errors), 'stridx(v:val, id) >= 0') : []
endfunction

" Returns the command that shows the outcome.
function! s:Write(file) abort
  let is_own = a:file ==# expand('%:p')
  let command = 'write' . (v:cmdbang ? '!' : '') . v:cmdarg . (is_own ? '' : ' ' . fnameescape(a:file))
  execute 'silent doautocmd <nomodeline> BufWritePre' fnameescape(a:file)
  let earlier = s:Errors()
  " storhfs keeps the old version itself, and a backup would read the record again.
  let backups = [&backup, &writebackup, &patchmode]
  try
    if is_own
      set nobackup nowritebackup patchmode=
      call s:Tell(b:storhfs_loaded)
    endif
    silent execute command
  catch /^Vim\%((\a\+)\)\=:/
    if is_own
      setlocal modified
    endif
    let reasons = filter(s:Errors(), 'index(earlier, v:val) < 0')
    let reason = empty(reasons) ? substitute(v:exception, '^[^:]*:', '', '') : 'Not saved: ' . substitute(reasons[-1], '^\S* ', '', '')
    return 'redraw | echoerr ' . string(reason)
  finally
    let [&backup, &writebackup, &patchmode] = backups
    call s:Tell([])
  endtry
  if is_own && &modified
    return ''
  elseif is_own
    let b:storhfs_loaded = s:SavedText()
  endif
  execute 'silent doautocmd <nomodeline> BufWritePost' fnameescape(a:file)
  return 'echomsg ' . string('"' . fnamemodify(a:file, ':~:.') . '" written')
endfunction

function! s:Attach(loaded) abort
  autocmd! storhfs BufWriteCmd <buffer>
  let file = resolve(expand('%:p'))
  let b:storhfs_control = file =~# '/\x\{8}-[-0-9a-fA-F]\{27}\.\(jsonc\|txt\)$' ? s:ControlDirectory(file) : ''
  if !empty(b:storhfs_control)
    let b:storhfs_loaded = a:loaded ? s:SavedText() : []
    autocmd storhfs BufWriteCmd <buffer> execute s:Write(expand('<amatch>'))
  endif
endfunction

augroup storhfs
  autocmd!
  autocmd BufReadPost *.jsonc,*.txt call s:Attach(1)
  autocmd BufNewFile *.jsonc,*.txt call s:Attach(0)
  autocmd BufFilePost * if exists('b:storhfs_control') | call s:Attach(0) | endif
augroup END
