#!/usr/bin/env bash
# The GitHub Action's first step. It gives the path of the binary, and builds one unless BINARY names it.
set -euo pipefail

if [ -z "${BINARY:-}" ]; then
  # Not in the checkout, whose files could configure the build.
  cd "$GITHUB_ACTION_PATH"
  cargo install --quiet --locked --path . --root "$RUNNER_TEMP/trustcheck"
  BINARY=$RUNNER_TEMP/trustcheck/bin/trustcheck
fi
case $BINARY in
  /* | [A-Za-z]:*) ;;
  *)
    echo "::error::Give the binary by its absolute path. A relative one would come from the change that is judged."
    exit 2
    ;;
esac
"$BINARY" --version
echo "binary=$BINARY" >>"$GITHUB_OUTPUT"
