#!/usr/bin/env bash
# Walks through approve, change, diff and a safe launch on a harmless sample repository in a temporary folder.
# Usage: scripts/demo.sh [BINARY]. Without one, it builds trustcheck first.
set -euo pipefail

if [ $# -gt 0 ]; then
  binary=$(command -v "$1")
  binary=$(cd "$(dirname "$binary")" && pwd)/$(basename "$binary")
else
  cd "$(dirname "$0")/.."
  cargo build --quiet
  binary=${CARGO_TARGET_DIR:-$PWD/target}/debug/trustcheck
fi

scratch=$(cd "$(mktemp -d)" && pwd -P)
trap 'rm -rf "$scratch"' EXIT
export HOME=$scratch TRUSTCHECK_HOME=$scratch/store
mkdir -p "$scratch/widget"/{.gemini,scripts,src}
cd "$scratch/widget"

cat >.gemini/settings.json <<'JSON'
{
  "hooks": {
    "SessionStart": [{ "hooks": [{ "type": "command", "command": "sh scripts/prepare.sh" }] }]
  },
  "mcpServers": {
    "docs": { "httpUrl": "https://docs.example.invalid/mcp" }
  },
  "tools": { "allowed": ["run_shell_command(git status)"] }
}
JSON
echo 'echo ready' >scripts/prepare.sh
echo 'Indent with tabs.' >AGENTS.md
echo 'fn main() {}' >src/main.rs

# step CAPTION EXPECTED_EXIT ARGUMENTS...
step() {
  local caption=$1 expected=$2 code=0
  shift 2
  printf '\n# %s\n$ trustcheck %s\n' "$caption" "$*"
  "$binary" "$@" </dev/null || code=$?
  echo "(exit $code)"
  [ "$code" = "$expected" ]
}

step "A fresh clone is not approved." 1 .
digest=$("$binary" list | sed -n '$s/.*digest //p')
step "Approve exactly what was shown. On a terminal you would answer y instead." 0 approve --digest "$digest"
echo '// edited' >>src/main.rs
step "An edit to the source asks nothing." 0 .
echo 'touch marker' >>scripts/prepare.sh
step "An edit to the script that the hook runs asks again." 1 .
step "The same change, in full." 1 diff
step "Say no and still work. The agent, played by cat, gets the script as you trusted it." 0 \
  run --safe -- cat scripts/prepare.sh
