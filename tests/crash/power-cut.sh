#!/usr/bin/env bash
# Cuts the power to an ext4 image of its own while the daemon saves. usage: power-cut.sh [ROUNDS]
# shellcheck source=tests/crash/rig.sh
source "$(dirname "${BASH_SOURCE[0]}")/rig.sh"
rounds=${1:-30}
enter_mount_namespace "$@"
command -v xfs_io mkfs.ext4 >/dev/null || skip "needs xfsprogs and e2fsprogs"
begin

# Without noauto_da_alloc, ext4 hides a missing fsync before a rename.
mount_image() { mount -o loop,noauto_da_alloc "$work/image" "$disk"; }

truncate -s 64M "$work/image"
mkfs.ext4 -q "$work/image"
mount_image || skip "cannot mount a loop device"
make_store
for ((round = 0; round < rounds; round++)); do
  [[ $(losetup --noheadings --output BACK-FILE "$(findmnt --noheadings --output SOURCE --target "$disk")") == "$(realpath "$work/image")" ]] ||
    fail "$disk is not our image"
  start_writing "$round"
  # The daemon goes first: an fsync that the shutdown overtakes may return success, which no real cut could report.
  kill -KILL "$daemon"
  finish_writing 2>/dev/null
  crash_daemon
  xfs_io -x -c shutdown "$disk"
  wait_until umount "$disk" 2>/dev/null
  mount_image
  restart_and_check
done
report "$rounds power cuts"
