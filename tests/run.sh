#!/usr/bin/env bash
# Installs what is missing, builds, and runs every test. Arguments go to ctest, such as: -R Promise
#
#   STORH_SRC=DIR       also test against the storh checkout in DIR
#   SANITIZE=LIST       build with these sanitizers, such as address,undefined or thread
#   CI=true             warnings are errors, and so is a machine without FUSE
set -euo pipefail

project=$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd)
packages=(libgtest-dev libgmock-dev libbenchmark-dev rsync acl jq util-linux bsdutils vim neovim nano emacs-nox
  perl git xfsprogs e2fsprogs btrfs-progs attr json-schema-test-suite restic borgbackup rclone ninja-build mold ccache
  moreutils unison php-cli python3 openssh-client openssh-sftp-server psmisc)
if [[ -n ${STORH_SRC-} ]]; then
  STORH_SRC=$(realpath "$STORH_SRC")
fi
if [[ ${SANITIZE-} == thread ]]; then
  # Its TSan runs faster than that of GCC 12. Its UBSan gives a false report in a daemon that is out of descriptors.
  packages+=(clang-19 libclang-rt-19-dev)
  export CXX=${CXX:-clang++-19}
fi
"$project/mount-scripts/install-packages.sh" "${packages[@]}"

build=$project/build
options=(-DSTORHFS_TESTS=ON -DCMAKE_CXX_COMPILER_LAUNCHER=ccache)
link_flags=-fuse-ld=mold
# With the base, one checkout's objects serve another.
export CMAKE_GENERATOR=Ninja CCACHE_BASEDIR=$project
if [[ ${CI-} == true ]]; then
  options+=(-DSTORHFS_WERROR=ON)
fi
if [[ -n ${SANITIZE-} ]]; then
  build+=-${SANITIZE%%,*}
  options+=(-DSTORHFS_SANITIZE="$SANITIZE" -DCMAKE_BUILD_TYPE=None)
  # The tests start thousands of programs. Without these, each spends longer on the sanitizers' tables than on its work.
  options+=(-DCMAKE_CXX_FLAGS=-Og)
  link_flags+=' -no-pie'
else
  options+=(-DSTORHFS_BENCHMARKS=ON)
fi
cmake -S "$project" -B "$build" "${options[@]}" -DCMAKE_EXE_LINKER_FLAGS="$link_flags" >/dev/null
cmake --build "$build" --parallel "$(nproc)"

[[ -n ${STORH_SRC-} ]] || echo "STORH_SRC names no storh checkout: the tests against the real storh will be skipped."
[[ -r /dev/fuse && -w /dev/fuse ]] || echo "/dev/fuse cannot be opened: the mounted tests cannot run."
# The tests spend much of their time waiting for the disk.
ctest --test-dir "$build" --parallel "$((2 * $(nproc)))" --output-on-failure --no-tests=error "$@"
