#!/usr/bin/env bash
# The git hook beside real hook managers, under the system's git and under one with config hooks, and the wrappers in
# real shells. The newer git and PowerShell come from conda-forge, through micromamba.
source .ci/tools.sh

need zsh
need fish
need git-lfs
need npm

from_conda() {
  [ -x "$TOOLS/$1/bin/$1" ] || micromamba create -y -q -p "$TOOLS/$1" -c conda-forge "$2" >/dev/null
}
from_conda git 'git>=2.54'
from_conda pwsh powershell

venv=$TOOLS/managers-venv
[ -x "$venv/bin/python" ] || python3 -m venv "$venv"
"$venv/bin/pip" install -q pre-commit==4.7.0 prek==0.6.1
npm install --silent --ignore-scripts --prefix "$TOOLS/managers-npm" husky@9.1.7 lefthook@2.3.3
PATH=$venv/bin:$TOOLS/managers-npm/node_modules/.bin:$PATH:$TOOLS/pwsh/bin

git --version
cargo test --test cli -- --ignored automatic::

PATH=$TOOLS/git/bin:$PATH
git --version
cargo test --test cli -- --include-ignored automatic::{git_commands,installing,managers,doctor,setup}::
