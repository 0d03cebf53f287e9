#!/usr/bin/env bash
# Packs a built binary with its man page, completions, AppArmor profile and licences as FOLDER.tar.gz.
# scripts/package.sh calls it. Usage: scripts/archive.sh BUILD_FOLDER FOLDER
set -euo pipefail

binary=$1/trustcheck
[ ! -e "$binary.exe" ] || binary=$binary.exe
folder=$2
project=$(dirname "$0")/..

mkdir -p "$folder/completions"
cp "$binary" "$project"/{README.md,LICENSE-*} "$folder"
cp -R "$project/packaging/apparmor" "$folder"
"$binary" man >"$folder/trustcheck.1"
"$binary" completions bash >"$folder/completions/trustcheck.bash"
"$binary" completions zsh >"$folder/completions/_trustcheck"
"$binary" completions fish >"$folder/completions/trustcheck.fish"
"$binary" completions powershell >"$folder/completions/trustcheck.ps1"
tar -czf "$folder.tar.gz" -C "$(dirname "$folder")" "$(basename "$folder")"
