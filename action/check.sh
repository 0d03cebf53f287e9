#!/usr/bin/env bash
# The GitHub Action's main step. It judges HEAD, writes the reports, and exits as `trustcheck policy check` does.
# action.yml sets BINARY, POLICY, PULL_REQUEST_HEAD and TARGET.
set -euo pipefail

fail() {
  echo "::error::$1"
  exit 2
}

commit() {
  git rev-parse --quiet --verify "$1^{commit}" || true
}

# The base is the commit that the change goes into. Its policy applies too, and the changes are counted from it.
base=
if [ -n "${PULL_REQUEST_HEAD:-}" ] && [ "$(commit HEAD)" != "$PULL_REQUEST_HEAD" ]; then
  # By default, a pull request is checked out as a merge that GitHub made.
  [ "$(commit HEAD^2)" = "$PULL_REQUEST_HEAD" ] ||
    fail "HEAD is not this pull request, or its parents are missing. Check it out with fetch-depth: 2."
  base=$(commit HEAD^1)
elif [[ ${TARGET:-} =~ [^0] ]]; then
  base=$(commit "$TARGET")
  [ -n "$base" ] || fail "The commit that this change goes into is missing. Check out with fetch-depth: 0."
fi

reports=$(mktemp -d "$RUNNER_TEMP/trustcheck.XXXXXX")
options=(--rev HEAD)
[ -z "$base" ] || options+=(--base "$base")
case ${POLICY:-} in
  "") ;;
  /* | [A-Za-z]:*) options+=(--policy "$POLICY") ;;
  *)
    git cat-file blob "${base:-HEAD}:$POLICY" >"$reports/policy.toml" ||
      fail "The policy is not on the branch that this change goes into. Merge it first."
    options+=(--policy "$reports/policy.toml")
    ;;
esac

# What follows quotes the repository, which must not be able to give commands to the runner.
token=$(od -An -N16 -tx1 /dev/urandom | tr -d ' \n')
echo "::stop-commands::$token"
trap 'echo "::$token::"' EXIT

"$BINARY" policy check "${options[@]}" --format sarif >"$reports/policy.sarif" || [ $? = 3 ] || exit 2
"$BINARY" policy check "${options[@]}" --format markdown >"$reports/summary.md" || [ $? = 3 ] || exit 2
if [ -n "$base" ]; then
  echo >>"$reports/summary.md"
  "$BINARY" diff --base "$base...HEAD" --format markdown >>"$reports/summary.md" || [ $? = 1 ] || exit 2
fi
cat "$reports/summary.md" >>"$GITHUB_STEP_SUMMARY"
printf '%s\n' "sarif-file=$reports/policy.sarif" "summary-file=$reports/summary.md" >>"$GITHUB_OUTPUT"

"$BINARY" policy check "${options[@]}"
