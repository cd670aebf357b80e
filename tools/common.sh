# What the check scripts share. Sourcing it moves to the repository's root, and makes a folder `$scratch`.
set -euo pipefail
cd "$(dirname "${BASH_SOURCE[0]}")/.."

target=${CARGO_TARGET_DIR:-$PWD/target}
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT

need_node_modules() {
    [ tools/node_modules -nt tools/package-lock.json ] || npm ci --prefix tools --no-audit --no-fund
}

# Builds the command, unless $SINEW names one.
need_sinew() {
    if [ -z "${SINEW:-}" ]; then
        cargo build
        export SINEW=$target/debug/sinew
    fi
}
