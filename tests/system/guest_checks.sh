#!/usr/bin/env bash
# What guest.sh runs as root in its virtual machine. It adds users, edits /etc/fstab and starts services, so it
# refuses to run anywhere else. Each check gets a new demo store in /srv/store, which www-data owns.
set -euo pipefail
[[ $0 == /root/guest_checks.sh && -f /root/storhfs.deb ]] || { echo "run tests/system/guest.sh" >&2 && exit 2; }

# shellcheck source=tests/crash/rig.sh
source /root/rig.sh
work=/root store=/srv/store mnt=/mnt/store
touch "$work/log"

is_mounted() { grep -q " $1 fuse.storhfs " /proc/self/mounts; }
is_unmounted() { ! is_mounted "$1"; }
has_ended() { ! grep -qs '^State:\s*[^Z[:space:]]' /proc/"$1"/task/*/status; }
answers() { [[ $(cat "$1/pages/.count" 2>/dev/null) == 200 ]]; }
waits_for_lock() { grep -q -- "-> FLOCK .* $1 " /proc/locks; }
as() { runuser -u "$1" -- env -C "$(getent passwd "$1" | cut -d: -f6)" bash -euo pipefail -c "$2"; }
daemon() { pgrep --exact storhfs; }

# Saves a title through the mount $1, and finds it in the store, which is still the application's.
expect_saving() {
  sed -i 's/"title":"[^"]*"/"title":"Saved"/' "$1"/pages/.by/slug/home/*
  grep -rq '"title":"Saved"' "$store/pages/data"
  [[ -z $(find "$store/pages" ! -user www-data) ]] || fail "the application has lost files"
  storhfs verify "$store" >/dev/null
}

set_fstab() {
  echo "$store $mnt storhfs $1 0 0" >/etc/fstab
  systemctl daemon-reload
}

try_fstab() {
  set_fstab allow_other,nofail
  systemctl start mnt-store.mount
  expect "$(as anna "cat $mnt/pages/.count")" 200
  expect_saving "$mnt"
  expect "$(mount -o remount,ro "$mnt" 2>&1 || true)" "cannot be remounted"
  systemctl stop mnt-store.mount
  wait_until is_unmounted "$mnt"
}

try_automount() {
  local extra
  for extra in "" ,setuid=www-data,drop_privileges; do
    set_fstab "allow_other,x-systemd.automount,x-systemd.mount-timeout=40$extra"
    systemctl start mnt-store.automount
    is_unmounted "$mnt"
    expect "$(as anna "cat $mnt/pages/.count")" 200
    expect_saving "$mnt"
    systemctl stop --quiet mnt-store.mount
    answers "$mnt"
    systemctl stop mnt-store.mount mnt-store.automount
  done
}

start_service() {
  mkdir -p /etc/storhfs
  printf '%s\n' "ROOT=$store" "MOUNTPOINT=$mnt" OPTIONS=allow_other KEEP_SNAPSHOTS=2 >/etc/storhfs/demo.conf
  systemctl enable --quiet --now storhfs@demo
}

try_service() {
  start_service
  answers "$mnt"
  expect_saving "$mnt"
  kill -9 "$(daemon)"
  wait_until sh -c 'systemctl show -P NRestarts storhfs@demo | grep -qx 1'
  wait_until answers "$mnt"
  expect "$(storhfs history "$mnt")" "updated 1 record: title"
  expect "$(journalctl -u storhfs@demo)" "mounted $store on $mnt"
  systemctl disable --quiet --now storhfs@demo
  is_unmounted "$mnt"
}

try_timer() {
  start_service
  mkdir -p /etc/systemd/system/storhfs-snapshot@demo.timer.d
  printf '%s\n' '[Timer]' OnCalendar= 'OnCalendar=*:*:0/5' AccuracySec=1s \
    >/etc/systemd/system/storhfs-snapshot@demo.timer.d/often.conf
  systemctl daemon-reload
  systemctl enable --quiet --now storhfs-snapshot@demo.timer
  wait_until sh -c 'journalctl -u storhfs@demo | grep -q "dropped the snapshot"'
  systemctl disable --quiet --now storhfs-snapshot@demo.timer
  wait_until sh -c 'systemctl show -P ActiveState storhfs-snapshot@demo | grep -qx inactive'
  local snapshots=("$mnt"/.snapshots/*)
  expect "${#snapshots[@]} kept" "2 kept"
  diff -r "$mnt/pages" "${snapshots[1]}/pages"
  systemctl disable --quiet --now storhfs@demo
}

try_kill() {
  local extra lock pid saver files
  for extra in "" ,setuid=www-data,drop_privileges; do
    mount -t storhfs "$store" "$mnt" -o "allow_other$extra"
    pid=$(daemon)
    files=("$mnt"/pages/*.jsonc)
    exec {lock}<"$store/pages/.storh/write.lock"
    flock "$lock"
    sed -i 's/"title":"[^"]*"/"title":"Never"/' "${files[0]}" {lock}<&- 2>/dev/null &
    saver=$!
    wait_until waits_for_lock "$pid"
    # So that the daemon is sending invalidations when it dies.
    find "$store/pages/data" -name '*.jsonc' -exec touch {} +
    kill -9 "$pid"
    wait_until has_ended "$saver"
    wait_until has_ended "$pid"
    if wait "$saver"; then fail "sed was told that it had saved"; fi
    exec {lock}<&-
    storhfs unmount "$mnt"
    storhfs verify "$store" >/dev/null
  done
}

try_listing() {
  local reading before lookups
  mount -t storhfs "$store" "$mnt"
  mkdir "$mnt/many"
  seq 2000 | sed 's/.*/{"data":{"n":&}}/' | storhfs import "$mnt/many" - >/dev/null
  umount "$mnt"
  for reading in 'ls -l many' 'ls many; ls -l many' 'ls many; find many -size +0' 'cat many/*' 'ls -l many/.pretty'; do
    mount -t storhfs "$store" "$mnt"
    ls -U "$mnt/many/.first/1" "$mnt/many" >/dev/null
    (($(jq .nodes "$mnt/.storhfs/stats") < 20)) || fail "a listing of names made nodes"
    umount "$mnt"
    mount -t storhfs "$store" "$mnt"
    before=$(jq .requests.lookup "$mnt/.storhfs/stats")
    (($(env -C "$mnt" bash -c "$reading" | wc -l) >= 2000))
    lookups=$(($(jq .requests.lookup "$mnt/.storhfs/stats") - before))
    echo "        $reading: $lookups lookups"
    ((lookups < 200))
    umount "$mnt"
  done
}

try_user() {
  # shellcheck disable=SC2016  # Her shell expands these.
  as anna '
    storhfs demo store >/dev/null && mkdir mnt && storhfs store mnt
    home=$(echo mnt/pages/.by/slug/home/*)
    sed -i s/Page/Edited/ "$home"
    EDITOR="sed -i s/Edited/Again/" storhfs edit "$home" >/dev/null
    grep -q Again "$home"
    if sed -i s/:/=/ "$home" 2>/dev/null; then exit 1; fi
    grep -q "expected" mnt/.storhfs/errors
    storhfs undo mnt >/dev/null
    grep -q Edited "$home"
    rm mnt/shop/products/*
    storhfs undo mnt | grep "took back 12" >/dev/null
    perl -MFcntl -e "sysopen(F, q(mnt/pages/scratch), O_WRONLY | O_CREAT, 0444) && truncate(F, 5) or die \$!"
    rm -f mnt/pages/scratch
    storhfs-backup mnt backup --quiet && diff -r -x .storhfs-backup.json mnt backup
    storhfs-backup --incremental nightly mnt nightly --quiet
    storhfs update "$home" --set title=Nightly >/dev/null
    storhfs-backup --incremental nightly mnt nightly --quiet && diff -r -x .storhfs-backup.json mnt nightly
    storhfs restore backup mnt >/dev/null && diff -r mnt/pages backup/pages
    storhfs unmount mnt && storhfs verify store >/dev/null
    mkdir copy && storhfs copy mnt && cp -a backup/. mnt/ && diff -r -x .storhfs-backup.json mnt backup
    storhfs unmount mnt && storhfs verify copy >/dev/null'
}

try_user_kill() {
  as anna 'storhfs demo store >/dev/null && mkdir mnt && storhfs store mnt -o auto_unmount'
  local pid
  pid=$(daemon)
  kill -9 "$pid"
  wait_until has_ended "$pid"
  # An older fusermount3 looks at the mount as root, who may not, and leaves it.
  if dpkg --compare-versions "$(fusermount3 --version | grep -o '[0-9.]*$')" lt 3.15; then
    wait_until sh -c '! pgrep --exact fusermount3 >/dev/null'
    expect "$(as anna 'storhfs store mnt' 2>&1 || true)" "dead mount"
    as anna 'storhfs unmount mnt'
  fi
  wait_until is_unmounted /home/anna/mnt
  as anna 'storhfs store mnt && storhfs unmount mnt'
}

try_user_with_acl() {
  chmod -R o= "$store"
  setfacl -R -m u:anna:rX "$store"
  expect "$(as anna "mkdir mnt && storhfs $store mnt && cat mnt/pages/.by/slug/home/* && storhfs unmount mnt")" Page
}

try_nfs() {
  mount -t storhfs "$store" "$mnt" -o allow_other
  systemctl start nfs-server
  exportfs -o rw,no_root_squash,no_subtree_check,fsid=7 "127.0.0.1:$mnt"
  mkdir -p /mnt/client
  mount -t nfs -o vers=3,nolock,soft "127.0.0.1:$mnt" /mnt/client
  local files=(/mnt/client/pages/*.jsonc) change
  cmp "${files[0]}" "$mnt/pages/${files[0]##*/}"
  for change in "sed -i s/Page/Edited/" "rm" "truncate -s 0" "tee -a" "chmod 600"; do
    expect "$($change "${files[0]}" 2>&1 <<<" " || true)" "Read-only file system"
  done
  expect "$(cat "$mnt/.storhfs/errors")" NFS
  umount /mnt/client
  exportfs -ua
  systemctl stop nfs-server
  wait_until umount "$mnt"
  expect "<$(storhfs export "$store" pages | grep -c '"title":"Page')>" "<200>"
}

reset() {
  systemctl stop mnt-store.automount storhfs-snapshot@demo.timer storhfs@demo 2>/dev/null || true
  grep -E ' (fuse.storhfs|nfs) ' /proc/self/mounts | cut -d' ' -f2 | xargs -r umount --force --lazy || true
  : >/etc/fstab
  systemctl daemon-reload
  rm -rf --one-file-system "$store" /home/anna/*
  mkdir -p "$mnt"
  storhfs demo "$store" >/dev/null
  chown -R www-data: "$store"
}

dpkg --install /root/storhfs.deb >/dev/null
useradd --create-home anna
echo "Linux $(uname -r), $(systemctl --version | sed -n 1p), $(fusermount3 --version)"
(($# > 0)) || mapfile -t all < <(compgen -A function try_ | sed 's/^try_//')
failures=0
for check in "$@" "${all[@]}"; do
  reset
  started=$(date '+%F %T')
  # In the background, since a condition would switch off -e for the whole check.
  (
    set -E
    trap 'echo "line $LINENO: $BASH_COMMAND" >&2' ERR
    "try_$check"
  ) &
  if wait $!; then
    echo "ok      $check"
  else
    journalctl --since "$started" | tail -n 15
    echo "FAILED  $check"
    failures=$((failures + 1))
  fi
done
((failures > 0)) || echo "all checks passed"
