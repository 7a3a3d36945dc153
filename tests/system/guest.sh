#!/usr/bin/env bash
# Tries the .deb where users run it: on Debian's own kernel, under systemd, and as an ordinary user. It boots
# this machine's Debian release under qemu, without a network, and runs guest_checks.sh there. Needs root.
#
#   guest.sh [CHECK...]    the checks with these names, or all
#   BUILD=DIR              the build to package (build/)
#   ROOTS=DIR              keep the installed system there for the next run
project=$(cd "$(dirname "${BASH_SOURCE[0]}")/../.." && pwd)
# shellcheck source=tests/crash/rig.sh
source "$project/tests/crash/rig.sh"
# shellcheck source=tests/system/debian_root.sh
source "$project/tests/system/debian_root.sh"
enter_mount_namespace "$@"
[[ $(uname -m) == x86_64 ]] || skip "the guest is an x86-64 machine"
"$project/mount-scripts/install-packages.sh" dpkg-dev file mmdebstrap qemu-system-x86 e2fsprogs

work=$(mktemp -d)
trap 'rm -rf --one-file-system "$work"' EXIT
touch "$work/log"

cpack --config "${BUILD:-$project/build}/CPackConfig.cmake" -B "$work/package" >>"$work/log" ||
  fail "there is no build to package; run: cmake -B build && cmake --build build"
read -ra needed < <(dpkg-deb --field "$work"/package/storhfs_*.deb Depends | sed 's/([^)]*)//g; s/,/ /g')
debian_root "$(sed -n 's/^VERSION_CODENAME=//p' /etc/os-release)" "${needed[@]}" \
  linux-image-cloud-amd64 systemd-sysv udev dbus kmod procps acl jq nfs-kernel-server

system=$work/system
cp -a "$root" "$system"
cp "$work"/package/storhfs_*.deb "$system/root/storhfs.deb"
cp "$project"/tests/{system/guest_checks.sh,crash/rig.sh} "$system/root/"
# The second serial port carries the results, apart from the messages of the kernel and systemd.
cat >"$system/etc/systemd/system/checks.service" <<UNIT
[Unit]
Requires=multi-user.target
After=multi-user.target
SuccessAction=poweroff-immediate
FailureAction=poweroff-immediate

[Service]
Type=oneshot
ExecStart=/bin/sh -c 'bash /root/guest_checks.sh $* 2>&1 | cat'
StandardOutput=file:/dev/ttyS1
UNIT
mke2fs -q -t ext4 -d "$system" "$work/disk" 2G >>"$work/log"

echo "-- booting"
timeout 40m qemu-system-x86_64 -accel tcg -smp 2 -m 1024 -nic none -display none -monitor none -no-reboot \
  -kernel "$system"/boot/vmlinuz-* -initrd "$system"/boot/initrd.img-* \
  -append "root=/dev/vda rw console=ttyS0 panic=-1 quiet systemd.unit=checks.service" \
  -drive "file=$work/disk,format=raw,if=virtio,cache=unsafe" -serial "file:$work/log" -serial stdio </dev/null |
  sed -u 's/\r$//' | tee "$work/results" || fail "the guest did not finish"
grep -qx 'all checks passed' "$work/results" || fail "a check failed in the guest"
