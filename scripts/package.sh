#!/usr/bin/env bash
# Builds trustcheck once for this machine, and puts its wheel, its npm packages and its archive into FOLDER.
# It needs Rust, Python and npm. Usage: scripts/package.sh FOLDER [MATURIN_OPTION...], usually with --release.
set -euo pipefail

mkdir -p "$1"
folder=$(cd "$1" && pwd)
shift
cd "$(dirname "$0")/.."
scratch=$(mktemp -d)
trap 'rm -rf "$scratch" LICENSE-THIRD-PARTY' EXIT
python=$(command -v python3 || command -v python)
target=$(rustc -vV | sed -n 's/^host: //p')

cargo metadata --locked --format-version 1 | "$python" scripts/licences.py >LICENSE-THIRD-PARTY

# The same place each time, or cargo would take the compiler for a new one and build everything again.
tools=${CARGO_TARGET_DIR:-$PWD/target}/packaging-tools
[ -d "$tools" ] || "$python" -m venv "$tools"
PATH=$tools/bin:$tools/Scripts:$PATH
python -m pip install -q maturin==1.17.0
case $target in
  *-linux-gnu)
    # Zig links against an old glibc, whichever this machine has. maturin fails if anything newer is needed.
    python -m pip install -q ziglang==0.17.1
    set -- --zig --compatibility manylinux_2_17 --auditwheel check "$@"
    ;;
esac
maturin build --locked --strip --out "$scratch" "$@"
cp "$scratch"/*.whl "$folder"

python -m zipfile --extract "$scratch"/*.whl "$scratch/wheel"
binary=$(echo "$scratch"/wheel/*.data/scripts/trustcheck*)
chmod +x "$binary"
python scripts/npm_packages.py "$binary" "$target" "$scratch/npm"
for package in "$scratch"/npm/*; do
  (cd "$package" && npm pack --silent --pack-destination "$folder")
done
archive=trustcheck-v$("$binary" --version | cut -d ' ' -f 2)-$target
scripts/archive.sh "$(dirname "$binary")" "$scratch/$archive"
cp "$scratch/$archive.tar.gz" "$folder"
