#!/usr/bin/env bash
# Kills the daemon with -9 while it saves. usage: kill.sh [ROUNDS]
# shellcheck source=tests/crash/rig.sh
source "$(dirname "${BASH_SOURCE[0]}")/rig.sh"
rounds=${1:-200}
begin
make_store
for ((round = 0; round < rounds; round++)); do
  start_writing "$round"
  kill -KILL "$daemon"
  finish_writing 2>/dev/null
  crash_daemon
  restart_and_check
done
report "$rounds kills"
