#!/usr/bin/env bash
# The wheel and the npm packages install outside the checkout, and work on a machine without Rust.
source .ci/tools.sh

need npm
need objdump binutils
venv=$TOOLS/policy-venv
[ -x "$venv/bin/python" ] || python3 -m venv "$venv"
"$venv/bin/pip" install -q pre-commit==4.7.0

scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
# Without --release, since optimising takes minutes and changes nothing that is checked here.
scripts/package.sh "$scratch/dist"
project=$PWD
cd "$scratch"
wheel=$(echo "$scratch"/dist/agent_trustcheck-*manylinux_2_17*.whl)

python3 -m venv from-wheel
mkdir programs home
ln -s "$(command -v node)" "$(command -v npm)" "$(command -v git)" programs
export PATH=$scratch/programs:/usr/bin:/bin HOME=$scratch/home SHELL=/bin/bash GIT_CONFIG_NOSYSTEM=1
unset TRUSTCHECK_HOME GIT_CONFIG_GLOBAL XDG_{CACHE,CONFIG,DATA}_HOME
if command -v cargo rustc; then
  echo "Rust is still on PATH" >&2
  exit 1
fi
git config --global user.name CI
git config --global user.email ci@example.invalid

# refused WORDS COMMAND...: the command fails, and says so in these words.
refused() {
  if "${@:2}" >"$scratch/output" 2>&1 || ! grep -q "$1" "$scratch/output"; then
    cat "$scratch/output" >&2
    exit 1
  fi
}

install_wheel() {
  from-wheel/bin/pip install -q --no-index --force-reinstall "$wheel"
}

install_npm() {
  rm -rf from-npm
  npm install --silent --offline --global --prefix "$scratch/from-npm" "$scratch"/dist/agent-trustcheck-*.tgz
}

git init -q upstream
echo 'Be brief.' >upstream/AGENTS.md
git -C upstream add -A
git -C upstream commit -qm Start
printf '#!/bin/sh\n' >programs/codex
chmod +x programs/codex

for kind in wheel npm; do
  "install_$kind"
  trustcheck=$scratch/from-$kind/bin/trustcheck
  "$project/scripts/demo.sh" "$trustcheck" >/dev/null
  grep -rqF --include=LICENSE-THIRD-PARTY 'LINKING EXCEPTION' "from-$kind"

  # The hook and the wrappers call the binary itself, and still do once the package has been replaced.
  PATH=$scratch/from-$kind/bin:$PATH trustcheck setup --yes >/dev/null
  called=$(sed -n "s/^trustcheck_binary='\(.*\)'$/\1/p" ~/.bashrc)
  objdump -p "$called" | grep NEEDED >libraries
  refused '^0$' grep -cE 'libz|libgit2|libssl' libraries
  "install_$kind"
  git clone -q upstream "clone-$kind" 2>&1 </dev/null | grep 'is not approved' >/dev/null
  refused 'is not approved' bash -c ". ~/.bashrc; cd clone-$kind; codex"
  "$trustcheck" setup --undo >/dev/null
done

# The recipe in docs/ci.md.
cd upstream
cat >.pre-commit-config.yaml <<YAML
repos:
  - repo: local
    hooks:
      - id: trustcheck
        name: trustcheck policy
        entry: trustcheck policy check --staged
        language: python
        additional_dependencies: [$wheel]
        always_run: true
        pass_filenames: false
YAML
printf '%s\n' 'version = 1' '[[deny]]' 'file = "GEMINI.md"' 'reason = "Use AGENTS.md."' >trustcheck.toml
"$venv/bin/pre-commit" install >/dev/null
git add -A
git commit -qm 'Add a policy'
echo 'Be long.' >GEMINI.md
git add -A
refused 'Use AGENTS.md.' git commit -qm 'Break it'
