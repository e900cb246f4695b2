#!/bin/sh
# Builds the Fixproof that this script belongs to, and writes its launcher, dist/fixproof. With --sandbox it also sets
# up Bubblewrap, which changes the machine: that is for disposable Debian and Ubuntu runners.
set -eu
cd "$(dirname "$0")/.."

run_as_root() {
  if [ "$(id -u)" = 0 ]; then "$@"; else sudo -n "$@"; fi
}

quote_word() {
  printf "'%s'" "$(printf %s "$1" | sed "s/'/'\\\\''/g")"
}

node_path="$(sh deploy/find-node.sh)"

if [ "${1:-}" = --sandbox ]; then
  if ! command -v bwrap >/dev/null; then
    run_as_root apt-get update -qq
    run_as_root apt-get install -qq --no-install-recommends bubblewrap
  fi
  # Ubuntu 24.04 denies user namespaces to programs that have no AppArmor profile. Root is exempt.
  restriction=/proc/sys/kernel/apparmor_restrict_unprivileged_userns
  if [ "$(id -u)" != 0 ] && [ -e "$restriction" ]; then echo 0 | run_as_root tee "$restriction" >/dev/null; fi
fi

if [ ! -e dist/cli.js ]; then
  PATH="$(dirname "$node_path"):$PATH" npm ci --include=dev --ignore-scripts --no-audit --no-fund
  "$node_path" esbuild.mjs
fi

# The launcher names Node.js by its path, so the project's commands still find the project's Node.js on PATH.
printf '#!/bin/sh\nexec %s %s "$@"\n' "$(quote_word "$node_path")" "$(quote_word "$PWD/dist/cli.js")" >dist/fixproof
chmod +x dist/fixproof
