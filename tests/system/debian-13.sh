#!/usr/bin/env bash
# Builds storhfs on Debian 13 with warnings as errors, as the quick start does there, and uses a mount. It works
# in a chroot, so the compiler and the libraries are Debian 13's, and the kernel is this machine's. Needs root.
#
#   debian-13.sh [--tests]    with --tests, also run the whole test suite there
#   ROOTS=DIR                 keep the installed system there for the next run
project=$(cd "$(dirname "${BASH_SOURCE[0]}")/../.." && pwd)
# shellcheck source=tests/crash/rig.sh
source "$project/tests/crash/rig.sh"
# shellcheck source=tests/system/debian_root.sh
source "$project/tests/system/debian_root.sh"
[[ $# == 0 || $* == --tests ]] || { echo "usage: $0 [--tests]" >&2 && exit 2; }
enter_mount_namespace "$@"
require_fuse
"$project/mount-scripts/install-packages.sh" mmdebstrap git

work=$(mktemp -d)
system=$work/system
trap 'umount --recursive --lazy "$system" 2>/dev/null; rm -rf --one-file-system "$work"' EXIT
touch "$work/log"

debian_root trixie rsync procps
cp -a "$root" "$system"
mkdir "$system/src"
git -C "$project" ls-files -z --cached --others --exclude-standard |
  tar -C "$project" -c --null --files-from=- --ignore-failed-read | tar -C "$system/src" -x
# apt must reach the mirror as it does here.
cp --dereference --remove-destination /etc/{hosts,resolv.conf} "$system/etc/"
# fusermount3 and unshare need a root directory that is a mount.
mount --bind "$system" "$system"
mount -t proc proc "$system/proc"
mount --rbind /dev "$system/dev"
mount --make-rslave "$system/dev"

inside() { chroot "$system" env -C /src PATH=/src/build:/src/mount-scripts:/usr/sbin:/usr/bin LANG=C.UTF-8 "$@"; }

echo "-- building"
inside bash -ec '
  mount-scripts/install-packages.sh
  cmake -B build -DSTORHFS_WERROR=ON' >>"$work/log" 2>&1 || fail "the packages do not suffice"
inside cmake --build build --parallel "$(nproc)" >>"$work/log" 2>&1 || fail "it does not build"

echo "-- mounting"
# shellcheck disable=SC2016  # The shell inside expands these.
inside bash -eu -o pipefail -c '
  cd /tmp
  trap "fusermount3 -uqz /tmp/mnt || true" EXIT
  storhfs demo store
  /src/mount-scripts/quickstart.sh store mnt
  sed -i s/draft/live/ mnt/pages/.by/status/draft/*
  [[ $(cat mnt/pages/.by/status/live/.count) == 200 ]]
  storhfs undo mnt
  storhfs-backup mnt backup --quiet
  diff -r -x .storhfs-backup.json mnt backup
  storhfs unmount mnt
  storhfs store mnt -o noatime,atime
  timeout 20 stat -c %w mnt/pages
  storhfs unmount mnt
  storhfs verify store
' >>"$work/log" 2>&1 || fail "the mount does not work"

if (($# > 0)); then inside CI=true tests/run.sh; fi
echo "it works with $(inside g++ --version | sed -n 1p) and $(inside storhfs --version)"
