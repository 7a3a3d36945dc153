#!/usr/bin/env bash
# Fuzzes each parser with libFuzzer. usage: run.sh [SECONDS [TARGET...]]
set -euo pipefail
project=$(cd "$(dirname "${BASH_SOURCE[0]}")/../.." && pwd)
seconds=${1:-30}
targets=("${@:2}")
if ((${#targets[@]} == 0)); then
  mapfile -t targets < <(sed -n 's/^ *{"\([a-z_]*\)", fuzz_.*/\1/p' "$project/tests/support/fuzz_targets.cpp")
fi

"$project/mount-scripts/install-packages.sh" libgtest-dev libgmock-dev clang-19 libclang-rt-19-dev
build=$project/build-fuzz
cmake -S "$project" -B "$build" -DCMAKE_CXX_COMPILER=clang++-19 -DCMAKE_BUILD_TYPE=None \
  -DSTORHFS_TESTS=ON -DSTORHFS_SANITIZE=fuzzer-no-link,address,undefined >/dev/null
cmake --build "$build" --target fuzzer --parallel "$(nproc)" >/dev/null
cd "$build"
for target in "${targets[@]}"; do
  mkdir -p "corpus/$target"
  if ! FUZZ_TARGET=$target ./fuzzer -max_total_time="$seconds" -max_len=512 "corpus/$target" 2>"$target.log"; then
    tail -n 40 "$target.log"
    exit 1
  fi
  echo "$target: $(tail -n 1 "$target.log")"
done
