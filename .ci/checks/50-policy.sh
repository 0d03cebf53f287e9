#!/usr/bin/env bash
# The pre-commit hooks under both hook managers, SARIF against its schema, Markdown through GitHub's renderer,
# the system policy, and a team's roll-out.
source .ci/tools.sh

need cmark-gfm
need ssh-keygen openssh-client
need unshare util-linux

venv=$TOOLS/policy-venv
[ -x "$venv/bin/python" ] || python3 -m venv "$venv"
"$venv/bin/pip" install -q pre-commit==4.7.0 prek==0.6.1 jsonschema==4.26.0
export PATH=$venv/bin:$PATH

# Microsoft's package carries the SARIF committee's schema. Only that file is taken from it.
export SARIF_SCHEMA=$TOOLS/sarif-2.1.0-rtm.5.json
if [ ! -s "$SARIF_SCHEMA" ]; then
  need npm
  archive=$(cd "$TOOLS" && npm pack --silent @microsoft/jest-sarif@1.0.0-beta.0)
  tar -xzOf "$TOOLS/$archive" package/lib/schemas/sarif-2.1.0-rtm.5.json >"$SARIF_SCHEMA"
fi

pre-commit validate-manifest .pre-commit-hooks.yaml
cargo test --test cli -- --ignored --test-threads=1 ci_formats:: policy_binding:: pre_commit:: team::
