#!/usr/bin/env bash
# Builds the .deb from build/, installs it, and uses it with the checkout out of reach. All of that happens in a
# mount namespace, on overlays, so the machine stays as it was. Needs root.
project=$(cd "$(dirname "${BASH_SOURCE[0]}")/../.." && pwd)
# shellcheck source=tests/crash/rig.sh
source "$project/tests/crash/rig.sh"
enter_mount_namespace "$@"
require_fuse
"$project/mount-scripts/install-packages.sh" dpkg-dev file systemd man-db zsh vim neovim emacs-nox rsync procps passwd

work=$(mktemp -d)
mount -t tmpfs -o mode=755 scratch "$work"
trap 'cd /; umount -l "$work"; rmdir "$work"' EXIT
cd "$work"
touch log
mkdir mnt

echo "-- any prefix"
cmake --install "$project/build" --prefix "$work/some prefix" >>log
prefix="$work/some prefix"
"$prefix/bin/storhfs" demo store >>log
"$prefix/sbin/mount.storhfs" store mnt -o ro
expect "$(cat mnt/pages/.count)" 200
umount mnt
systemd-analyze verify --man=no "$prefix/lib/systemd/system/storhfs@.service:storhfs@demo.service" \
  "$prefix/lib/systemd/system/storhfs-snapshot@.service:storhfs-snapshot@demo.service"

echo "-- the package"
cpack --config "$project/build/CPackConfig.cmake" -B "$work/package" >>log
for depended_on in fuse3 libfuse3 libspdlog libxxhash rsync; do
  expect "$(dpkg-deb --field package/storhfs_*.deb Depends)" "$depended_on"
done
for directory in /usr /etc /var/lib/dpkg /var/log /var/cache; do
  mkdir -p "upper$directory" "overlay$directory"
  mount -t overlay overlay -o "lowerdir=$directory,upperdir=$work/upper$directory,workdir=$work/overlay$directory" "$directory"
done
dpkg --install --no-triggers --path-include='/usr/share/*' package/storhfs_*.deb >>log
mount -t tmpfs empty "$project"

storhfs store mnt
expect "$(cat mnt/pages/.by/slug/home/*)" '"title":"Page 0"'
storhfs-backup mnt backup --quiet
diff -r -x .storhfs-backup.json mnt backup
storhfs unmount mnt
expect "$(groff -man -ww -Tascii -P-cbou /usr/share/man/man1/storhfs.1 2>warnings)" zero_open
[[ ! -s warnings ]] || fail "$(cat warnings)"
expect "$(zsh -fc 'autoload -U compinit; compinit -D; print $_comps[storhfs]; autoload +X _storhfs && print loads')" $'_storhfs\nloads'
test -r /usr/share/bash-completion/completions/storhfs
for editor in vim nvim; do
  "$editor" -u NORC -i NONE -N -es -c 'call writefile([g:loaded_storhfs], "plugin")' -c q </dev/null
  expect "$(cat plugin && rm plugin)" 1
done
expect "$(emacs --batch --eval "(princ (if (featurep 'storhfs) 'plugged 'missing))" 2>&1)" plugged
complaints=$(systemd-analyze verify --man=no storhfs@demo.service storhfs-snapshot@demo.{service,timer} 2>&1)
[[ $complaints != *storhfs* ]] || fail "$complaints"

echo "-- fstab"
chown -R www-data: store
as_nobody() { setpriv --reuid=nobody --regid=nogroup --clear-groups "$@"; }
for type in storhfs fuse.storhfs; do
  for extra in suid,dev setuid=www-data,drop_privileges; do
    echo "$work/store $work/mnt $type allow_other,nofail,_netdev,x-systemd.automount,cache_size=1M,$extra 0 0" >fstab
    mount --fstab fstab --all
    mount --fstab fstab --all
    expect "$(findmnt -rn -o SOURCE,FSTYPE,VFS-OPTIONS mnt)." "$work/store fuse.storhfs rw,nosuid,nodev,relatime."
    [[ $(findmnt -n mnt | wc -l) == 1 ]] || fail "mounted twice"
    sed -i "s/\"title\":\"[^\"]*\"/\"title\":\"$type $extra\"/" mnt/pages/.by/slug/home/*
    expect "$(as_nobody cat mnt/pages/.by/slug/home/*)" "$type $extra"
    ! as_nobody rm mnt/pages/.last/1/* 2>/dev/null </dev/null || fail "permissions are not checked"
    mkdir mnt/.snapshots/s
    rmdir mnt/.snapshots/s
    umount mnt
  done
done
usermod --append --groups staff www-data
setpriv --groups=root,adm mount -t storhfs store mnt -o allow_other,setuid=www-data,drop_privileges
daemon=$(pgrep --uid www-data --full "storhfs $work/store")
groups=$(sed -n 's/^Groups:\s*//p' "/proc/$daemon/status")
umount mnt
expect "<${groups% }>" "<$(id -G www-data)>"
[[ -z $(find store/pages ! -user www-data) ]] || fail "the application has lost files"
storhfs verify store >>log
expect "$(mount -t storhfs store mnt -o setuid=www-data,drop_privileges,typo 2>&1 || true)" "unknown option 'typo'"
! findmnt mnt || fail "a failed mount is left behind"
echo "the package works"
