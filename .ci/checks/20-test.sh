#!/usr/bin/env bash
source .ci/tools.sh

need ssh-keygen openssh-client
cargo test
