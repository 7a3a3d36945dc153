#!/usr/bin/env bash
# Runs the benchmark: every side in turn, in one run. See docs/performance.md.
#
#   tests/bench/run.sh [--rounds N] [--chart FILE] [--only TEXT] [SECTION...]
#   STORH_SRC=DIR       also measure the storh checkout in DIR
#   BENCH_DIR=DIR       keep the data there for the next run, instead of in a temporary directory
#   STORHFS=FILE        measure this binary instead of building one
set -euo pipefail

project=$(cd "$(dirname "${BASH_SOURCE[0]}")/../.." && pwd)
if [[ -z ${STORHFS-} ]]; then
  "$project/mount-scripts/install-packages.sh" python3 rsync ripgrep mergerfs libbenchmark-dev ${STORH_SRC:+php-cli}
  cmake -S "$project" -B "$project/build" -DSTORHFS_BENCHMARKS=ON >/dev/null
  cmake --build "$project/build" --target storhfs cache_bench --parallel "$(nproc)" >/dev/null
  export STORHFS=$project/build/storhfs
fi
exec python3 -B "$project/tests/bench/main.py" "$@"
