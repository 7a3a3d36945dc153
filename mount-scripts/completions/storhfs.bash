# shellcheck shell=bash
# bash completion for storhfs.

_storhfs_mount_options() {
  local options='
    ro allow_other allow_root acl auto_unmount nonempty pretty cache_shards= cache_size= cache_policy= cache_ttl=
    view_cache_size= watch= poll_interval= unlink_delay= commit= conflict= history= history_size= zero_open
    max_record_size= max_segment_bytes= log_level= log_file= max_threads= fsname= debug rw exec noexec atime
    noatime sync async dirsync context= defaults default_permissions nosuid nodev suid dev relatime
    nodiratime nofail _netdev auto noauto user nouser users'
  # bash splits words at "=", so the list so far comes from the line itself.
  local list=${COMP_LINE:0:COMP_POINT} item before
  list=${list##* }
  item=${list##*,}
  before=${list##*=}
  before=${before%"${item##*=}"}
  case $item in
    cache_policy=*) options='lru s3fifo' ;;
    watch=*) options='auto inotify poll' ;;
    commit=*) options='strict batch' ;;
    conflict=*) options='merge refuse overwrite' ;;
    log_level=*) options='trace debug info warn error critical off' ;;
    *=*) return ;;
  esac
  compopt -o nospace +o default 2>/dev/null
  mapfile -t COMPREPLY < <(compgen -P "$before" -W "$options" -- "${item##*=}")
}

_storhfs() {
  local commands='status unmount edit update schema history undo forget watch snapshot diff restore demo id put
    import export stats verify reindex repair'
  local current=${COMP_WORDS[COMP_CWORD]} flags
  COMPREPLY=()
  case ${COMP_WORDS[1]} in
    forget | diff | stats | verify | reindex | repair) flags='--json' ;;
    status) flags='--check --json' ;;
    unmount) flags='--lazy --if-dead' ;;
    edit) flags='--new' ;;
    update) flags='--set --unset --dry-run --json' ;;
    schema) flags='--apply --json' ;;
    history) flags='--since --user --diff --json' ;;
    undo) flags='--op --since --user --dry-run --force --json' ;;
    snapshot) flags='--keep --list --json' ;;
    restore) flags='--delete --dry-run --queues --json' ;;
    demo) flags='--records' ;;
    import) flags='--engine --json' ;;
    put | export) flags='--engine' ;;
    id | watch) flags= ;;
    *) flags='--foreground --debug --single-threaded --options --version' ;;
  esac
  if [[ ${COMP_LINE:0:COMP_POINT} =~ \ (-o|--options)\ +[^\ ]*$ ]]; then
    _storhfs_mount_options
  elif [[ ${COMP_WORDS[COMP_CWORD - 1]} == --engine ]]; then
    mapfile -t COMPREPLY < <(compgen -W 'doc log queue' -- "$current")
  elif [[ ${COMP_WORDS[COMP_CWORD - 1]} == --user ]]; then
    mapfile -t COMPREPLY < <(compgen -u -- "$current")
  elif [[ $current == -* ]]; then
    mapfile -t COMPREPLY < <(compgen -W "$flags --help" -- "$current")
  elif ((COMP_CWORD == 1)); then
    mapfile -t COMPREPLY < <(compgen -W "$commands" -- "$current")
    compopt -o plusdirs 2>/dev/null || true
  fi
}

complete -o default -F _storhfs storhfs
