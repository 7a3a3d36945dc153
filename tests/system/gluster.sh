#!/usr/bin/env bash
# Puts a store on GlusterFS, in a network namespace of its own, and writes to it through two clients with a storhfs
# on each. Needs root. With STORH_SRC, storh verifies it too.
project=$(cd "$(dirname "${BASH_SOURCE[0]}")/../.." && pwd)
# shellcheck source=tests/crash/rig.sh
source "$project/tests/crash/rig.sh"
if [[ -z ${RIG_NAMESPACE-} ]]; then
  unshare --net --mount true 2>/dev/null || skip "needs root, for namespaces"
  "$project/mount-scripts/install-packages.sh" glusterfs-server glusterfs-client iproute2 jq
  work=$(mktemp -d)
  trap 'rm -rf --one-file-system "$work"' EXIT
  # With a pid namespace, every server ends when the script does.
  RIG_NAMESPACE=$work unshare --net --mount --uts --pid --fork --kill-child --mount-proc "$0"
  exit
fi
require_fuse
work=$RIG_NAMESPACE
cd "$work"
touch log

ip link set lo up
for directory in /var/lib/glusterd /var/log/glusterfs /run; do
  mkdir -p "$directory"
  mount -t tmpfs gluster "$directory"
done
glusterd
wait_until gluster --mode=script volume list >>log 2>&1
gluster --mode=script volume create shared "127.0.1.1:$work/brick" force >>log
for cache in stat-prefetch quick-read open-behind write-behind; do
  gluster volume set shared "performance.$cache" off >>log
done
gluster volume start shared >>log

readonly interval_ms=500
mkdir client1 client2 mnt1 mnt2
for n in 1 2; do
  glusterfs --volfile-server=127.0.1.1 --volfile-id=shared --attribute-timeout=0 --entry-timeout=0 "$work/client$n"
  wait_until test -w "client$n/."
done
"$STORHFS" demo client1/store --records 20 >>log
mount_side() { "$STORHFS" "client$1/store" "mnt$1" -o "poll_interval=0.5,unlink_delay=0,log_file=$work/log"; }
mount_side 1
mount_side 2
[[ $(jq -r .watch.mode mnt1/.storhfs/stats) == poll ]] || fail "watch=auto does not poll"

id() { printf '019b76da-a800-7000-8000-%02x%010x' $(($1 % 8)) "$1"; }
# Side, record, slug, and any number.
save() {
  printf '{"id":"%s","data":{"slug":"%s","kind":"k%d","status":"live","publishedAt":%d}}\n' "$(id "$2")" "$3" $(($4 % 3)) "$4" |
    dd of="mnt$1/pages/$(id "$2").jsonc" status=none
}
now_ms() { echo $((${EPOCHREALTIME/./} / 1000)); }

echo "-- each sees the other"
# By stat alone, since an open or a listing would look for itself.
size_is() { [[ $(stat -c %s "$1" 2>/dev/null || echo gone) == "$2" ]]; }
slowest=0
for round in {2..11}; do
  from=$((round % 2 + 1)) to=$((2 - round % 2))
  name=pages/$(id $((100 + from))).jsonc
  ls -l "mnt$to/pages" >/dev/null
  if ((round / 2 == 4)); then rm "mnt$from/$name"; else save "$from" $((100 + from)) "seen-$from" $((10 ** round)); fi
  began=$(now_ms)
  wait_until size_is "mnt$to/$name" "$(stat -c %s "mnt$from/$name" 2>/dev/null || echo gone)"
  slowest=$(($(now_ms) - began > slowest ? $(now_ms) - began : slowest))
done
((slowest <= 2 * interval_ms)) || fail "a change took $slowest ms to show"

echo "-- both write at once, and race for unique values"
write_side() {
  for n in {1..60}; do
    save "$1" $((1000 * $1 + n)) "wanted-$n" "$n" 2>/dev/null || true
    save "$1" 1 busy $((1000 * $1 + n))
    jq -e .data.slug "mnt$1/pages/$(id 1).jsonc" >/dev/null
  done
}
write_side 1 &
first=$!
write_side 2
wait "$first"
for n in 1 2; do
  [[ $(jq -r .data.slug "mnt$n/pages/.where/slug/prefix/wanted/.export.jsonl" | sort) == $(printf 'wanted-%d\n' {1..60} | sort) ]] ||
    fail "each unique value must have one holder"
done
[[ $(grep -c 'must be unique' log) == 60 ]] || fail "each race must have one loser"

echo "-- one restarts while the other works"
echo kept >mnt1/pages/scratch
write_side 1 &
first=$!
for _ in 1 2 3; do
  "$STORHFS" unmount mnt2
  mount_side 2
done
mkdir mnt2/.snapshots/shared
wait "$first"
[[ $(cat mnt1/pages/scratch) == kept ]] || fail "a scratch file is lost"
[[ $(cat mnt1/.snapshots/shared/pages/.count) == $(cat mnt1/pages/.count) ]] || fail "the snapshot is not whole"
rmdir mnt1/.snapshots/shared

echo "-- both and a command record at once, and either can undo"
count() { for n in {1..20}; do sed -i "s/\"f$1\":$((n - 1))/\"f$1\":$n/" "mnt$1/counts/$(id 1).jsonc"; done; }
mkdir mnt1/counts
counts() { echo "{\"id\":\"$(id 1)\",\"data\":{\"f1\":$1,\"f2\":$2}}"; }
counts 0 0 >"mnt1/counts/$(id 1).jsonc"
wait_until test -e "mnt2/counts/$(id 1).jsonc"
count 1 &
first=$!
count 2 &
second=$!
for n in {1..20}; do echo '{}' | "$STORHFS" put client2/store counts >/dev/null; done
wait "$first"
wait "$second"
[[ $(cat "mnt1/counts/$(id 1).jsonc") == "$(counts 20 20)" ]] || fail "a count is lost"
for n in 1 2; do
  [[ $("$STORHFS" history "mnt$n/counts" --json | jq length) == 61 ]] || fail "the history of side $n is not whole"
done
"$STORHFS" undo mnt2/counts --since 1h >>log || fail "storhfs undo"
[[ -z $(ls mnt1/counts) ]] || fail "the undo has left records"
"$STORHFS" forget mnt1/counts >>log || fail "storhfs forget"
[[ -z $("$STORHFS" history mnt2/counts) ]] || fail "the history is not erased"

echo "-- a job has one claimant"
claim() { for job in "mnt$1"/jobs/pending/*; do if mv "$job" "mnt$1/jobs/processing/" 2>/dev/null; then echo "${job##*/}"; fi; done; }
claim 1 >claims1 &
first=$!
claim 2 >claims2
wait "$first"
[[ $(cat claims? | wc -l) == 5 && $(sort -u claims? | wc -l) == 5 ]] || fail "claims: $(cat claims?)"

for n in 1 2; do "$STORHFS" unmount "mnt$n"; done
"$STORHFS" verify client1/store >>log || fail "storhfs verify"
store=$work/client2/store
check_with_storh
! grep -v -e '\[info\]' -e 'must be unique' log | grep '\[storhfs\]' || fail "unexpected warnings"
echo "two clients agree; the slowest change showed after $slowest ms, polling every $interval_ms"
