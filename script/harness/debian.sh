#!/usr/bin/env bash
# Gems from Debian's packages, built with Boule.
set -euo pipefail
: "${root:?the checkout}" "${work:?the folder to keep them in}" "${binary:?Boule}"

# One release, whatever the machine runs, so that the tests are the same everywhere.
release=trixie
downloads=$work/$release

debian() {
  apt-get -qq -o Dir::Etc::SourceList="$work/sources.list" -o Dir::Etc::SourceParts=/dev/null \
    -o Dir::State::Lists="$work/apt" -o Dir::Cache="$work/apt" -o APT::Sandbox::User="$(id -un)" "$@"
}

download() {
  local mirror sources
  read -ra sources <<<"$1"
  # shellcheck disable=SC2016  # apt expands it.
  mirror=$(apt-get indextargets --no-release-info --format '$(REPO_URI)' | grep '/debian/$' | sed -n 1p)
  rm -rf "$downloads.partial"
  mkdir -p "$work/apt/partial" "$downloads.partial"
  printf '%s\n' {deb,deb-src}" $mirror $release main" >"$work/sources.list"
  debian update
  (
    cd "$downloads.partial"
    debian source --tar-only "${sources[@]}"
    debian download "${@:2}"
    for package in *.deb; do dpkg -x "$package" frameworks; done
  )
  mv "$downloads.partial" "$downloads"
}

# use_packages "SOURCE..." PACKAGE...: downloads them once, and puts the packages of plain Ruby on the load path.
use_packages() {
  local folders
  [[ -d $downloads ]] || download "$@"
  shopt -s nullglob
  folders=("$downloads"/frameworks/usr/{share/rubygems-integration/all/gems/*/lib{,/concurrent-ruby},lib/ruby/vendor_ruby})
  BOULE_STDLIB=$("$root/script/stdlib")
  RUBYLIB=$(IFS=:; echo "${folders[*]}")
  export BOULE_STDLIB RUBYLIB LC_ALL=C.UTF-8
}

# Runs a command, and shows the end of what it printed only if it fails.
logged() {
  "$@" </dev/null >"$work/log" 2>&1 && return
  tail -n 60 "$work/log"
  return 1
}

# build GEM FOLDER LIBRARY_FOLDER [OPTION...]: unpacks the gem afresh, and builds the extension in FOLDER.
build() {
  local tree=$work/$1
  rm -rf "$tree"
  mkdir "$tree"
  tar -xf "$downloads"/*"$1"_*.orig.tar.* -C "$tree" --strip-components 1
  cd "$tree/$2"
  logged "$binary" extconf.rb "${@:4}"
  logged make -j "$(nproc)"
  cp ./*.so "$tree/$3"
  cd "$tree"
}
