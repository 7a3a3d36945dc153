#!/usr/bin/env bash
# Installs what is missing, builds storhfs and mounts a store: yours, or a demo.
set -euo pipefail

usage="usage: $0 [ROOT MOUNTPOINT]"
if [[ ${1-} == -h || ${1-} == --help ]]; then
  echo "$usage"
  exit 0
fi
if (($# != 0 && $# != 2)); then
  echo "$usage" >&2
  exit 2
fi
if (($# == 2)) && [[ ! -d $1 ]]; then
  printf '%q is not a directory; give the directory that storh writes to\n' "$1" >&2
  exit 1
fi

project=$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd)
storhfs=$project/build/storhfs
"$project/mount-scripts/install-packages.sh"
echo "Building $storhfs"
cmake -S "$project" -B "$project/build" >/dev/null
cmake --build "$project/build" --target storhfs --parallel "$(nproc)" >/dev/null

if (($# == 2)); then
  root=$1 mount_point=$2
else
  demo=$(mktemp -d "${TMPDIR:-/tmp}/storhfs-demo.XXXXXX")
  root=$demo/store mount_point=$demo/mnt
  "$storhfs" demo "$root"
fi
# If this fails, storhfs says why.
mkdir -p -- "$mount_point" 2>/dev/null || true
"$storhfs" -- "$root" "$mount_point"

shown=$(printf %q "$mount_point")
printf '\nMounted %q on %s. Try:\n\n' "$root" "$shown"
if (($# == 2)); then
  echo "  ls $shown"
else
  echo "  ls -l $shown/pages | head"
  echo "  cat $shown/pages/.by/slug/home/*"
  echo "  cat $shown/pages/.collection.json"
  echo "  ls $shown/events $shown/jobs/pending"
  echo "  rsync -a $shown/ $(printf %q "$demo/backup")/"
fi
echo "  $(printf %q "$storhfs") status $shown"
printf '\nUnmount with:\n\n  fusermount3 -u %s\n' "$shown"
