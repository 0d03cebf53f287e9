#!/usr/bin/env bash
# Holds the detectors, and both kinds of view, against the real Gemini CLI and goose.
source .ci/tools.sh

need python3
need strace
need unshare util-linux
need setpriv util-linux
need mount
need node nodejs
need npm

python3 -m unittest discover -s conformance
cargo build --locked
conformance/run --binary target/debug/trustcheck gemini goose
