#!/usr/bin/env bash
# soak.sh [SECONDS]: readers, editors, backups and an outside writer on one mount, for ten minutes. The daemon's memory
# and descriptors must stay level, and the store must verify. With STORH_SRC, storh is the outside writer.
project=$(cd "$(dirname "${BASH_SOURCE[0]}")/../.." && pwd)
# shellcheck source=tests/crash/rig.sh
source "$project/tests/crash/rig.sh"
duration=${1-600}
begin
"$STORHFS" demo "$store" --records 2000 >/dev/null
"$STORHFS" -f "$store" "$mnt" 2>>"$work/log" &
daemon=$!
wait_until test -e "$mnt/.storhfs/stats"
pages=$mnt/pages

# The editors have pages 1 to 50, and the outside writer the records whose slug is "outside-N".
page() { echo "$pages"/.by/slug/page-$((RANDOM % 50 + 1))/*; }

read_all() {
  ls -l "$pages" "$mnt/events" "$mnt"/jobs/* >/dev/null 2>&1 || true # A job may move while it is listed.
  [[ $(cat "$pages"/*.jsonc 2>/dev/null | grep -c '}$') -ge 2000 ]] # An editor may have one in hand.
  (($(cat "$pages/.where/publishedAt/gte/$RANDOM/.count") >= 2000))
  [[ $(wc -l <"$pages/.order/title/.last/$((RANDOM % 9 + 1))/.export.jsonl") -ge 1 ]]
}

edit() {
  local file id
  sed -i "s/\"kind\":\"[^\"]*\"/\"kind\":\"k$((RANDOM % 5))\"/" "$(page)"
  vim -es -u NONE -c 'set nocp backupskip= writebackup' -c "%s/\"title\":\"[^\"]*\"/\"title\":\"T$RANDOM\"/ | wq" "$(page)"
  file=$(page)
  cp "$file" "$work/edited"
  install -m 644 "$work/edited" "$file"
  if echo '{"broken" 1}' | dd of="$file" status=none 2>/dev/null; then return 1; fi
  id=$("$STORHFS" id)
  echo "{\"id\":\"$id\",\"data\":{\"n\":$RANDOM}}" | tee "$mnt/events/$id.jsonc" >"$mnt/jobs/pending/$id.jsonc"
  mv "$mnt/jobs/pending/$id.jsonc" "$mnt/jobs/processing/"
  rm "$mnt/jobs/processing/$id.jsonc" "$mnt/events/$id.jsonc"
}

back_up() {
  "$project/mount-scripts/storhfs-backup" "$mnt" "$work/backup" --delete >/dev/null
  rsync -a --exclude='*.jsonc~' "$pages/" "$work/plain/" 2>/dev/null || (($? == 24))
}

write_outside() {
  local n
  for n in {10..40}; do
    printf '{"id":"%s","data":{"slug":"outside-%d","kind":"k%d","publishedAt":%d}}\n' \
      "019b76da-a800-7000-8000-${n}0000000000" "$n" $((RANDOM % 5)) $((RANDOM + 40000))
  done >"$work/rows"
  if [[ -z ${STORH_SRC-} ]]; then
    "$STORHFS" import "$store" pages "$work/rows" >/dev/null
    return
  fi
  php -d display_errors=stderr -- "$store" "$work/rows" <<'PHP'
<?php
spl_autoload_register(fn($class) => require getenv('STORH_SRC') . '/src/' . substr($class, 6) . '.php');
(new Storh\DocPerFileStore($argv[1], 'pages'))->importJsonl($argv[2]);
PHP
}

repeat() {
  local rounds=0
  trap 'echo "$job failed at line $LINENO" >>"$work/failures"' ERR
  set -E
  for (( ; SECONDS < duration; rounds++)); do "$job"; done
  echo "$job: $rounds rounds"
}

workers=()
for job in read_all edit back_up write_outside; do
  repeat &
  workers+=($!)
done
while ((SECONDS < duration)); do
  sleep 1
  descriptors=("/proc/$daemon/fd"/*)
  echo "$(awk '/^VmRSS/ {print $2}' "/proc/$daemon/status") ${#descriptors[@]}" >>"$work/samples"
done
for worker in "${workers[@]}"; do wait "$worker" || fail "$(cat "$work/failures")"; done

# The median of a column in one quarter of the run. The first quarter is for warming up.
median() { split -n "l/$2/4" "$work/samples" | cut -d' ' -f"$1" | sort -n | awk '{all[NR] = $1} END {print all[int((NR + 1) / 2)]}'; }
echo "memory: $(median 1 2) kB, then $(median 1 4) kB; descriptors: $(median 2 2), then $(median 2 4)"
(($(median 1 4) <= $(median 1 2) * 5 / 4)) || fail "memory grows"
(($(median 2 4) <= $(median 2 2) + 16)) || fail "descriptors grow"
stop_daemon
"$STORHFS" verify "$store" || fail "storhfs verify"
check_with_storh
