#!/usr/bin/env bash
# What the scripts here share. They put the tests' servers under ~/.cache/epicore-test. Where one cannot be had, its
# tests are skipped with a message; in CI they fail.
cache=${XDG_CACHE_HOME:-$HOME/.cache}/epicore-test

warn_of() {
    echo "WARNING: cannot get $1; the tests that need it will be skipped." >&2
}

# A new image has no lists of packages yet.
download() {
    apt-get -qq download "$1" || { apt-get -qq update && apt-get -qq download "$1"; }
} 2>/dev/null

# unpack FOLDER PROGRAM PACKAGE...: takes the program out of the first Debian or Ubuntu package that has it, unless it
# is at hand. Installing the package would start a service.
unpack() (
    local folder=$cache/$1 program=$2 package
    at_hand() { env PATH="$PATH:/usr/sbin:$folder/usr/sbin:$folder/usr/bin" sh -c "command -v $program" >/dev/null; }
    at_hand && return
    mkdir -p "$folder" && cd "$folder" || return
    for package in "${@:3}"; do
        download "$package" || continue
        dpkg-deb --fsys-tarfile "$package"_*.deb | tar -x --wildcards "./usr/*bin/$program"
        rm "$package"_*.deb
        at_hand && return
    done
    warn_of "$program"
)

# from_conda FOLDER PACKAGE...: for what Debian does not have.
from_conda() {
    local installer
    installer=$(command -v micromamba mamba conda | head -n 1)
    [ -n "$installer" ] &&
        "$installer" create --quiet --yes --prefix "$cache/$1" --override-channels -c conda-forge "${@:2}" >&2
}
