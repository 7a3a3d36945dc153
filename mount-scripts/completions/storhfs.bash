# shellcheck shell=bash
# bash completion for storhfs. The words come from `storhfs --completions`, which fusefs/cli/help.h describes.

# Reads the caller's table.
_storhfs_mount_options() {
  # bash splits words at "=" and ":", and keeps an "@" in the word. So the list so far comes from the line itself.
  local list=${COMP_LINE:0:COMP_POINT} item before offered='' place word value choices
  list=${list##* }
  item=${list##*,}
  before=${list##*[=:]}
  [[ $before != *@* ]] || before=@${before##*@}
  before=${before%"${item##*=}"}
  while IFS=: read -r place word value choices _; do
    [[ $place == option ]] || continue
    [[ $item == *=* ]] || offered+=" $word${value:+=}"
    [[ $item != "$word"=* ]] || offered=$choices
  done <<<"$table"
  [[ -n $offered && $offered != @files ]] || return 0
  compopt -o nospace +o default 2>/dev/null
  mapfile -t COMPREPLY < <(compgen -P "$before" -W "$offered" -- "${item##*=}")
}

_storhfs() {
  local current=${COMP_WORDS[COMP_CWORD]} program table command=mount commands='' flags='' offered=''
  local place word choices
  COMPREPLY=()
  # The first word may be an alias.
  program=$(type -P -- "${COMP_WORDS[0]/#\~\//$HOME/}") || program=storhfs
  table=$("$program" --completions 2>/dev/null) || return 0
  [[ $table != *$'\n'"command:${COMP_WORDS[1]}:::"* ]] || command=${COMP_WORDS[1]}
  while IFS=: read -r place word _ choices _; do
    [[ $place != command ]] || commands+=" $word"
    [[ $place == "$command" && $word == --* ]] || continue
    flags+=" $word"
    [[ $word != "${COMP_WORDS[COMP_CWORD - 1]}" ]] || offered=$choices
  done <<<"$table"

  if [[ ${COMP_LINE:0:COMP_POINT} =~ \ (-o|--options)\ +[^\ ]*$ ]]; then
    _storhfs_mount_options
  elif [[ $offered == @users ]]; then
    mapfile -t COMPREPLY < <(compgen -u -- "$current")
  elif [[ -n $offered && $offered != @files ]]; then
    mapfile -t COMPREPLY < <(compgen -W "$offered" -- "$current")
  elif [[ $current == -* ]]; then
    mapfile -t COMPREPLY < <(compgen -W "$flags" -- "$current")
  elif ((COMP_CWORD == 1)); then
    mapfile -t COMPREPLY < <(compgen -W "$commands" -- "$current")
    compopt -o plusdirs 2>/dev/null || true
  fi
}

complete -o default -F _storhfs storhfs
