# shellcheck shell=bash
# What the crash scripts share. STORHFS names the binary, and ENGINE is doc, log or queue. With STORH_SRC,
# storh checks the store too.
set -euo pipefail

STORHFS=${STORHFS:-$(dirname "${BASH_SOURCE[0]}")/../../build/storhfs}
readonly records=12
case ${ENGINE:=doc} in
  doc) collection=pages directory=pages ;;
  log) collection=events directory=events ;;
  queue) collection=jobs directory=jobs/pending ;;
  *) echo "ENGINE must be doc, log or queue" >&2 && exit 2 ;;
esac

skip() {
  echo "skipped: $1"
  exit 77
}

fail() {
  echo "FAILED: $1" >&2
  tail -n 20 "$work/log" >&2
  exit 1
}

expect() { [[ $1 == *"$2"* ]] || fail "expected '$2' in: $1"; }

require_fuse() {
  [[ -r /dev/fuse && -w /dev/fuse ]] && return
  [[ ${CI-} != true ]] || { echo "cannot open /dev/fuse, which CI must have" >&2 && exit 1; }
  skip "cannot open /dev/fuse"
}

# Runs the script again where its mounts are its own.
enter_mount_namespace() {
  [[ -z ${RIG_NAMESPACE-} ]] || return 0
  unshare --mount true 2>/dev/null || skip "needs root, for a mount namespace"
  RIG_NAMESPACE=1 exec unshare --mount "$0" "$@"
}

begin() {
  require_fuse
  work=$(mktemp -d)
  disk=$work/disk store=$work/disk/store mnt=$work/mnt
  daemon=
  mkdir "$disk" "$mnt" "$work/counts"
  touch "$work/log"
  trap end EXIT
}

end() {
  crash_daemon
  if mountpoint -q "$disk"; then umount "$disk"; fi
  rm -rf --one-file-system "$work"
}

wait_until() {
  local deadline=$((SECONDS + 60))
  until "$@"; do
    ((SECONDS < deadline)) || fail "timed out waiting for: $*"
    sleep 0.005
  done
}

start_daemon() {
  "$STORHFS" -f "$store" "$mnt" -o "unlink_delay=0,max_segment_bytes=2K${1:+,$1}" 2>>"$work/log" &
  daemon=$!
  wait_until test -e "$mnt/.storhfs/stats"
}

stop_daemon() {
  kill -TERM "$daemon"
  wait "$daemon" || fail "the daemon ended with status $?"
  daemon=
}

crash_daemon() {
  [[ -n $daemon ]] || return 0
  kill -KILL "$daemon" 2>/dev/null || true
  wait "$daemon" 2>/dev/null || true
  daemon=
  fusermount3 -uz "$mnt" 2>/dev/null || true
}

# Step N writes version N of record N % records. Every seventh deletes it instead.
id_of() { printf '019b76da-a800-7000-8000-%02x0000000000' $(($1 % records)); }
text_of() {
  (($1 % 7 == 0)) || printf '{"id":"%s","data":{"slug":"s%d","kind":"k%d","status":"s%d","publishedAt":%d}}\n' \
    "$(id_of "$1")" "$1" $(($1 % 5)) $(($1 % 3)) "$1"
}

do_step() {
  local record
  record=$mnt/$directory/$(id_of "$1").jsonc
  if (($1 % 7 == 0)); then
    rm -f "$record" && sync "$mnt/$directory"
  elif (($1 % 2 == 0)); then
    text_of "$1" | dd of="$record" status=none ${RIG_FSYNC:+conv=fsync}
  else
    text_of "$1" | dd of="$mnt/$directory/new" status=none && mv "$mnt/$directory/new" "$record" && { [[ -z ${RIG_FSYNC-} ]] || sync "$record"; }
  fi
}

# Takes the steps after the last acknowledged one, until one fails.
write_steps() {
  local step
  step=$(acknowledged)
  while do_step $((++step)); do echo "$step" >>"$work/acknowledged"; done 2>>"$work/log"
}

# Saves ever higher counts in the record with the id $1 until a save fails, and notes each that has succeeded.
count_up() {
  perl -e 'my ($id, $record, $count) = @ARGV; $| = 1;
    while (open(my $file, ">", $record)) {
      syswrite($file, sprintf(qq({"id":"%s","data":{"kind":"k%d","publishedAt":%d}}\n), $id, ++$count % 5, $count));
      close($file) or last;
      print "$count\n";
    }' "$1" "$mnt/$directory/$1.jsonc" "$(tail -n 1 "$work/counts/$1" 2>/dev/null)" >"$work/counting-$1"
  cat "$work/counting-$1" >>"$work/counts/$1"
}

check_counts() {
  local noted found
  for noted in "$work"/counts/*; do
    [[ -s $noted ]] || continue
    found=$(jq .data.publishedAt "$mnt/$directory/${noted##*/}.jsonc") || found=0
    ((found >= $(tail -n 1 "$noted"))) || fail "count $(tail -n 1 "$noted") of ${noted##*/} is lost: it has $found"
  done
}

acknowledged() { tail -n 1 "$work/acknowledged"; }
has_passed() { (($(acknowledged) > $1)); }

make_store() {
  "$STORHFS" demo "$store" --records 30 >/dev/null
  start_daemon
  for ((step = 1; step <= records; step++)); do do_step "$step"; done
  stop_daemon
  echo "$records" >"$work/acknowledged"
  sync -f "$store"
}

# Every acknowledged step is there; the one after may be; and the indexes agree.
check_store() {
  local last step file found
  last=$(acknowledged)
  for ((step = last - records + 1; step <= last; step++)); do
    file=$mnt/$directory/$(id_of "$step").jsonc
    found=$(if [[ -e $file ]]; then cat "$file"; fi)
    [[ $found == "$(text_of "$step")" ]] || { ((step + records == last + 1)) && [[ $found == "$(text_of $((last + 1)))" ]]; } ||
      fail "step $step is lost: $file has '$found'"
  done
  check_counts
  "$STORHFS" verify "$store" "$collection" >>"$work/log" || fail "storhfs verify"
  [[ -z $(find "$store/$collection" -name .storh -prune -false -o -name '*.new') ]] || fail "temporary files are left"
  check_history
}

# Each record's last entry says what the store has, and its entries follow from one another. The one exception is a
# removal on a full disk, which must then have been reported.
check_history() {
  local step shown found
  shown=$("$STORHFS" history "$mnt/$directory" --json --diff 2>>"$work/log" | jq -r '
    [.[].changes | reverse[] | {id, slug: (.diff[] | select(.field == "slug"))}] | reverse | group_by(.id)[] |
    . as $all | [range(1; length) | select($all[.].slug.before and $all[.].slug.before != $all[. - 1].slug.after)] as $gaps |
    "\(.[0].id) \(if $gaps == [] then .[-1].slug.after // "gone" else "gap" end)"') || fail "storhfs history"
  shown+=$'\n'
  for ((step = 0; step < records; step++)); do
    found=$(grep -so '"slug":"[^"]*' "$mnt/$directory/$(id_of "$step").jsonc") || found=gone
    [[ $shown == *"$(id_of "$step") ${found##*\"}"$'\n'* || ($found == gone && $shown != *"$(id_of "$step")"*) ]] ||
      { [[ $found == gone ]] && grep -q "$(id_of "$step").jsonc: removed for good" "$work/log"; } ||
      fail "the store has '$found' for $(id_of "$step"), and the history: $shown"
  done
}

check_with_storh() {
  [[ -n ${STORH_SRC-} ]] || return 0
  php -d display_errors=stderr -- "$store" "$collection" <<'PHP' >>"$work/log" || fail "storh's verify()"
<?php
spl_autoload_register(fn($class) => require getenv('STORH_SRC') . '/src/' . substr($class, 6) . '.php');
if ($argv[2] != 'pages') {
    // Opening cuts off whatever storh cannot read.
    $sizes = fn() => array_map('md5_file', glob("$argv[1]/$argv[2]/{segments/*.ndjson,queue.log}", GLOB_BRACE));
    $before = $sizes();
    $store = $argv[2] == 'jobs' ? new Storh\LogQueue($argv[1], 'jobs') : new Storh\SegmentedLogStore($argv[1], 'events');
    exit($store->verify()['ok'] && $sizes() == $before ? 0 : 1);
}
$store = new Storh\DocPerFileStore($argv[1], 'pages');
$result = $store->verify();
$all = $store->query()->where('publishedAt')->gte(0);
echo json_encode($result), "\n";
exit($result['ok'] && $all->count() == $result['stats']['records'] && count($all->get()) == $all->count() ? 0 : 1);
PHP
}

# Starts a writer and returns at a random moment once it is under way. Every fourth round commits in batches.
# In another of four, more writers join in, so that their saves share commits.
start_writing() {
  local before number
  before=$(acknowledged)
  if (($1 % 4 == 3)); then
    start_daemon commit=batch
    RIG_FSYNC=1 write_steps &
  else
    start_daemon
    write_steps &
  fi
  writers=($!)
  for ((number = 0; $1 % 4 == 1 && number < 4; number++)); do
    count_up "019b76da-a800-7000-8000-0${number}00000000cc" &
    writers+=($!)
  done
  wait_until has_passed "$before"
  sleep "0.0$((RANDOM % 3))$((RANDOM % 10))$((RANDOM % 10))"
}

finish_writing() { wait "${writers[@]}" || true; }

restart_and_check() {
  if [[ $(cat "$store"/.storhfs/journal/* 2>/dev/null | wc -l) -gt 1 ]]; then mid_save=$((${mid_save:-0} + 1)); fi
  start_daemon
  check_store
  check_with_storh
  stop_daemon
}

report() { echo "$ENGINE, $1: no acknowledged save lost, no drift, history in step; ${mid_save:-0} left an intent; $(acknowledged) steps"; }
