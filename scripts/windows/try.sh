#!/usr/bin/env bash
# Runs the trustcheck.exe from scripts/windows/build.sh under Wine, in a scratch folder.
# Wine has no git, so this machine's git and ssh-keygen prepare the repository. Usage: scripts/windows/try.sh FOLDER LINUX_BINARY
set -euo pipefail

work=$(realpath "$1")
linux=$(realpath "$2")
scratch=$(mktemp -d)
export HOME=$scratch WINEPREFIX=$work/wine WINEDEBUG=-all GIT_CONFIG_NOSYSTEM=1
trap 'wineserver --kill || true; rm -rf "$scratch"' EXIT
# Otherwise the server ends between two commands, and the next one can fail to reach it.
mkdir -p "$WINEPREFIX"
wineserver --persistent >/dev/null 2>&1
wineboot --init >/dev/null 2>&1
windows() { echo "Z:${1//\//\\}"; }
TRUSTCHECK_HOME=$(windows "$scratch/store")
WINEPATH=$(windows "$scratch/bin")
export TRUSTCHECK_HOME WINEPATH

# expect EXIT_CODE WORDS ARGUMENTS...
expect() {
  local code=0
  wine "$work/trustcheck.exe" "${@:3}" </dev/null >"$scratch/output" 2>&1 || code=$?
  if [ $code != "$1" ] || { [ -n "$2" ] && ! grep -qF -- "$2" "$scratch/output"; }; then
    echo "FAILED  trustcheck ${*:3}: exit $code, expected $1 and '$2'"
    cat "$scratch/output"
    failures=$((failures + 1))
  else
    echo "ok      trustcheck ${*:3}"
  fi
}
failures=0

approve() {
  wine "$work/trustcheck.exe" list </dev/null >"$scratch/listing"
  expect 0 Approved approve "$@" --digest "$(sed -n '$s/.*digest //p' "$scratch/listing" | tr -d '\r')"
}

git config --global user.name Test
git config --global user.email test@example.invalid
mkdir -p "$scratch"/{bin,store,"my widget"/{.gemini,scripts}}
printf '@echo off\r\necho agent started with %%*\r\nexit /b 7\r\n' >"$scratch/bin/gemini.cmd"
cd "$scratch/my widget"
echo '{"hooks": {"SessionStart": [{"hooks": [{"type": "command", "command": "sh scripts/prepare.sh"}]}]}}' >.gemini/settings.json
echo 'echo ready' >scripts/prepare.sh
chmod +x scripts/prepare.sh
echo 'Indent with tabs.' >GEMINI.md
git init -q && git add -A && git commit -qm Start

expect 1 'sh scripts/prepare.sh' .
expect 1 'gemini was not started' run -- gemini
approve
expect 0 '' .
expect 0 '' scripts
expect 0 '' "$(windows "${PWD^^}")"
expect 0 '"trusted"' . --format json
expect 7 'agent started with --model one' run -- gemini --model one
expect 127 'not installed' run -- absent
expect 0 trusted status
expect 0 'echo ready' show 'scripts\prepare.sh'

echo 'touch marker' >>scripts/prepare.sh
expect 1 '+ touch marker' diff
expect 1 '+ touch marker' diff --base HEAD
expect 1 'gemini was not started' run -- gemini
approve --follow
echo 'Be brief.' >>GEMINI.md
expect 0 Followed .
expect 0 'Took back' undo
git checkout -q .

# Windows would start this in the place of the agent.
printf '@echo planted\r\n' >gemini.cmd
approve
expect 7 'agent started' run -- gemini
rm gemini.cmd

expect 1 '' lock --check
expect 0 Wrote lock
expect 0 'up to date' lock --check
TRUSTCHECK_HOME=$scratch/linux "$linux" lock --check
printf '%s\n' 'version = 1' '[[deny]]' 'kind = "hook"' >"$scratch/deny.toml"
expect 3 'denied' policy check --rev HEAD --policy '..\deny.toml'
expect 3 'against-policy' sweep . --branches --command '*prepare*'

# A review that was signed on Linux holds without executable bits, and with Windows line ends.
ssh-keygen -q -t ed25519 -N '' -f "$scratch/key"
TRUSTCHECK_HOME=$scratch/linux "$linux" sign -q --key "$scratch/key" \
  --digest "$(TRUSTCHECK_HOME=$scratch/linux "$linux" list | sed -n '$s/.*digest //p')"
git add -A && git commit -qm Review
git clone -q -c core.autocrlf=true . ../converted
cd ../converted
expect 1 "no signer's" .
printf '%s\r\n' 'version = 1' '[[signer]]' 'who = "A"' "key = '$(cat "$scratch/key.pub")'" >"$scratch/store/policy.toml"
expect 0 '' .
expect 0 'up to date' lock --check

echo "$failures failed"
[ $failures = 0 ]
