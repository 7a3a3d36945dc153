# shellcheck shell=bash
# Makes a minimal Debian installation in a directory, for the scripts that try storhfs on other systems. Source
# rig.sh first. With ROOTS=DIR the installations are kept there, and the next run takes no time to make them.

# debian_root CODENAME PACKAGE...: sets $root to an installation that has those packages. Do not change it.
debian_root() {
  local codename=$1 mirror
  shift
  root=${ROOTS:-${work:?}}/$codename-$(cksum <<<"$*" | cut -d' ' -f1)
  [[ ! -d $root ]] || return 0
  # shellcheck disable=SC2016  # apt fills in the field.
  mirror=$(apt-get indextargets --format '$(REPO_URI)' 'Label: Debian' 'Identifier: Packages' | sed -n 1p)
  [[ -n $mirror ]] || skip "apt knows no Debian mirror; run this on Debian, after apt-get update"
  echo "-- installing Debian $codename"
  mkdir -p "$(dirname "$root")"
  rm -rf --one-file-system "$root.unfinished"
  mmdebstrap --variant=apt --include="$*" "$codename" "$root.unfinished" "$mirror" >>"$work/log" 2>&1 ||
    fail "mmdebstrap failed"
  mv "$root.unfinished" "$root"
}
