#!/usr/bin/env bash
# The packaged crate and a git URL each give a binary that works outside the checkout, the licences are acceptable,
# and the workflows and the action are well formed.
source .ci/tools.sh

need python3
cargo metadata --locked --format-version 1 | python3 scripts/licences.py >/dev/null

[ -x "$TOOLS/actionlint/bin/actionlint" ] || micromamba create -y -q -p "$TOOLS/actionlint" -c conda-forge actionlint >/dev/null
"$TOOLS/actionlint/bin/actionlint" .github/workflows/*.yml
# actionlint reads only workflows, so the action's steps are put into one.
{
  echo 'on: {workflow_call: {inputs: {policy: {type: string}, binary: {type: string}, upload-sarif: {type: string}}}}'
  printf '%s\n' 'jobs:' '  action:' '    runs-on: ubuntu-24.04'
  sed -n '/^  steps:/,$s/^/  /p' action.yml
} | "$TOOLS/actionlint/bin/actionlint" -

scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
export CARGO_TARGET_DIR=${CARGO_TARGET_DIR:-$PWD/target}
cargo package --quiet --locked --no-verify --allow-dirty
tar -xzf "$CARGO_TARGET_DIR"/package/trustcheck-*.crate -C "$scratch"
# The debug profile reuses the dependencies that the other checks have built.
cargo install --quiet --locked --debug --path "$scratch"/trustcheck-* --root "$scratch/installed"
rm -rf "$scratch"/trustcheck-*
scripts/demo.sh "$scratch/installed/bin/trustcheck" >/dev/null

# A repository of its own, since cargo cannot fetch from a shallow checkout.
mkdir "$scratch/source"
git archive HEAD | tar -x -C "$scratch/source"
(
  cd "$scratch/source"
  export GIT_CONFIG_GLOBAL=/dev/null
  git init -q && git add -A && git -c user.name=CI -c user.email=ci@example.invalid commit -qm Source
)
cargo install --quiet --locked --debug --git "file://$scratch/source" --root "$scratch/from-git"
scripts/demo.sh "$scratch/from-git/bin/trustcheck" >/dev/null
