#!/usr/bin/env bash
# Installs whichever Debian or Ubuntu packages are missing to build and mount storhfs, and those named as
# arguments.
set -euo pipefail

packages=(g++ make cmake pkg-config fuse3 libfuse3-dev nlohmann-json3-dev libspdlog-dev libfmt-dev
  libxxhash-dev libutf8proc-dev libsimdjson-dev libpcre2-dev libre2-dev libgmp-dev
  libhowardhinnant-date-dev robin-map-dev "$@")

if ! command -v dpkg-query >/dev/null; then
  echo "This is not Debian or Ubuntu; assuming that you have the likes of: ${packages[*]}" >&2
  exit 0
fi

missing=()
for package in "${packages[@]}"; do
  if [[ $(dpkg-query --show --showformat='${db:Status-Status}' "$package" 2>/dev/null) != installed* ]]; then
    missing+=("$package")
  fi
done
((${#missing[@]} > 0)) || exit 0

as_root=()
if ((EUID != 0)); then
  if ! command -v sudo >/dev/null; then
    echo "Packages are missing. As root, run: apt-get install ${missing[*]}" >&2
    exit 1
  fi
  as_root=(sudo)
fi
echo "Installing missing packages with apt-get: ${missing[*]}"
"${as_root[@]}" apt-get update -qq
"${as_root[@]}" env DEBIAN_FRONTEND=noninteractive apt-get install -y -qq --no-install-recommends "${missing[@]}"
