#!/usr/bin/env bash
# What the checks share. scripts/check-deployment runs them from the project's root, with SCRATCH and ROOT_TAR set.
set -euo pipefail

make_root_tar() {
    [ -e "$ROOT_TAR" ] || mmdebstrap --quiet --mode=root --variant=apt bookworm "$ROOT_TAR"
}

# FOLDER/crash, and FOLDER/core of its NULL dereference in run_query. Anyone may read them.
make_core() {
    mkdir -p "$1"
    gcc -O2 -g -w -pthread tests/victims/crash.c -o "$1/crash"
    (cd "$1" && gdb -nx -batch -ex run -ex "gcore core" --args ./crash null_deref >/dev/null 2>&1)
    chmod -R a+rX "$1"
}

# Repeats a command for up to two minutes, until it succeeds.
eventually() {
    local deadline=$((SECONDS + 120))
    until "$@" >/dev/null 2>&1; do
        ((SECONDS < deadline)) || { "$@" && return; echo "It never succeeded: $*" >&2; return 1; }
        sleep 0.3
    done
}

# prints TEXT COMMAND...: the command must succeed, and print the text.
prints() {
    local output
    output=$("${@:2}") && [[ $output == *"$1"* ]] && return
    echo "Expected '$1' from ${*:2}, but got: $output" >&2
    return 1
}

# Runs a function of the calling script with a loopback of its own, and ends all that it has started.
isolated() {
    unshare --net --pid --fork --kill-child --mount-proc \
        bash -euo pipefail -c "$(declare -f); ip link set lo up; $1"
}
