#!/usr/bin/env bash
# model.sh [SECONDS [SEED]]: the concurrent model test for ten minutes, shared among its configurations, from a random
# seed. A failure prints its round's seed and the record's history. MOUNT_TESTS names the test binary.
set -euo pipefail

project=$(cd "$(dirname "${BASH_SOURCE[0]}")/../.." && pwd)
tests=${MOUNT_TESTS:-$project/build/mount_tests}
duration=${1-600}
seed=${2-$((RANDOM * 32768 + RANDOM))}
if [[ ! $duration =~ ^[1-9][0-9]*$ || ! $seed =~ ^[0-9]+$ ]]; then
  echo "usage: model.sh [SECONDS [SEED]]" >&2 && exit 2
fi
[[ -x $tests ]] || { echo "$tests is not there: tests/run.sh builds it" >&2 && exit 2; }

filter='--gtest_filter=ConcurrentModel.*'
configurations=$("$tests" "$filter" --gtest_list_tests | grep -c '^  ')
echo "seed $seed"
# Under CI=true a machine without FUSE fails, and does not pass by skipping.
CI=true MODEL_SEED=$seed MODEL_SECONDS=$(((duration + configurations - 1) / configurations)) exec "$tests" "$filter"
