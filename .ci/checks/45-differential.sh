#!/usr/bin/env bash
# Holds our readers against the real ones on generated input. DIFFERENTIAL_SEED picks other input.
source .ci/tools.sh

need node nodejs
need npm

packages=$TOOLS/differential-npm
npm install --silent --ignore-scripts --prefix "$packages" dotenv@16.6.1 npm-package-arg@13.0.2
venv=$TOOLS/differential-venv
[ -x "$venv/bin/python" ] || python3 -m venv "$venv"
"$venv/bin/pip" install -q python-dotenv==1.2.4
git=$TOOLS/git-2.55.0
[ -x "$git/bin/git" ] || micromamba create -y -q -p "$git" -c conda-forge git=2.55.0 >/dev/null

export PATH=$venv/bin:$git/bin:$PATH NODE_PATH=$packages/node_modules
cargo test --lib --test cli -- --ignored --nocapture differential::
