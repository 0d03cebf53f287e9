#!/usr/bin/env bash
# Builds trustcheck.exe on Debian, for scripts/windows/try.sh. It is for tests only: releases are built on Windows.
# It needs micromamba and gcc-mingw-w64-x86-64. Usage: scripts/windows/build.sh FOLDER
set -euo pipefail

work=$(realpath -m "$1")
toolchain=$work/rust
target=x86_64-pc-windows-gnu
cd "$(dirname "$0")/../.."

# conda-forge has no standard library for this target, so it is built from source, with its two start-up objects.
[ -d "$toolchain" ] || micromamba create -y -q -p "$toolchain" -c conda-forge rust=1.95.0 rust-src=1.95.0
export PATH=$toolchain/bin:$PATH RUSTC_BOOTSTRAP=1
libraries=$toolchain/lib/rustlib/$target/lib
mkdir -p "$libraries"
for object in rsbegin rsend; do
  rustc --target $target --emit=obj -o "$libraries/$object.o" "$toolchain/lib/rustlib/src/rust/library/rtstartup/$object.rs"
done
cargo build --locked -Zbuild-std --target $target --target-dir "$work/target"
cp "$work/target/$target/debug/trustcheck.exe" "$work"

# Wine 8 lacks the library from which Rust takes random numbers.
x86_64-w64-mingw32-gcc -shared -x c - -o "$work/bcryptprimitives.dll" -ladvapi32 <<'C'
unsigned char SystemFunction036(void *buffer, unsigned long length);
__declspec(dllexport) int ProcessPrng(void *buffer, unsigned long long length) { return SystemFunction036(buffer, length); }
C
