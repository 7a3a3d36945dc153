#!/usr/bin/env bash
# Saves to a tmpfs of its own with no room, then a little more each round, so that each write in turn is the
# one that fails. First it runs out of blocks, then of inodes. usage: full-disk.sh [ROUNDS]
# shellcheck source=tests/crash/rig.sh
source "$(dirname "${BASH_SOURCE[0]}")/rig.sh"
rounds=${1:-16}
enter_mount_namespace "$@"
begin

used() { df --output="$1" "$disk" | tail -n 1; }
set_limit() { mount -o "remount,$1" "$disk"; }
readonly roomy=size=64m,nr_inodes=100k

mount -t tmpfs -o "$roomy" storhfs-test "$disk"
make_store
refused=0
for limit in blocks inodes; do
  for ((round = 0; round < rounds; round++)); do
    start_daemon
    if [[ $limit == blocks ]]; then
      set_limit "size=$(($(used used) + 4 * round))k"
    else
      set_limit "nr_inodes=$(($(used iused) + round))"
    fi
    # An append needs no room until its block is full.
    for ((try = 0; try < 30; try++)); do
      step=$(($(acknowledged) + 1))
      if ! do_step "$step" 2>"$work/said"; then
        grep -q 'No space left' "$work/said" || fail "the tool said: $(cat "$work/said")"
        refused=$((refused + 1))
        break
      fi
      echo "$step" >>"$work/acknowledged"
      [[ $ENGINE != doc ]] || break
    done
    # Right at once, while the disk is still full and without a restart.
    check_store
    set_limit "$roomy"
    check_with_storh
    stop_daemon
  done
done
((refused > 0)) || fail "the disk was never too full"
report "$((2 * rounds)) full disks, $refused refusals"
