#!/bin/sh
# Installs programs that are missing, and says which. Usage: install-tools.sh icarus|optional
set -eu

have() { command -v "$1" >/dev/null 2>&1; }

apt_install() {
    have apt-get || return 1
    if [ "$(id -u)" = 0 ]; then as_root=env; elif have sudo; then as_root=sudo; else return 1; fi
    echo "Installing with apt: $*"
    # One unreachable third-party source shouldn't stop an install from the others.
    $as_root apt-get update -qq || true
    $as_root DEBIAN_FRONTEND=noninteractive apt-get install -y -qq --no-install-recommends "$@"
}

brew_install() {
    have brew || return 1
    echo "Installing with Homebrew: $1"
    brew install "$1"
}

conda_install() {
    # conda-forge's Icarus can't run from a path with a space in it.
    case "$PWD" in *" "*) return 1 ;; esac
    for conda in micromamba mamba conda; do
        if have $conda; then
            echo "Installing from conda-forge into .tools: $1"
            $conda create -y -q -p "$PWD/.tools" --override-channels -c conda-forge "$1"
            return
        fi
    done
    return 1
}

case "${1:-}" in
icarus)
    have iverilog && have vvp && exit 0
    apt_install iverilog || brew_install icarus-verilog || conda_install iverilog || {
        echo "Icarus Verilog is missing, and apt, Homebrew and conda couldn't install it:" \
            "put iverilog on PATH and try again" >&2
        exit 1
    }
    ;;
optional)
    missing=
    for tool in verilator ghdl g++ chromium; do have $tool || missing="$missing $tool"; done
    [ -z "$missing" ] || apt_install $missing || {
        echo "apt couldn't install these, so install them by other means:$missing" >&2
        exit 1
    }
    ;;
*)
    echo "usage: $0 icarus|optional" >&2
    exit 2
    ;;
esac
