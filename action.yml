name: trustcheck
description: Judge a change's agent configuration by policy, and summarise what it changes.
branding: { icon: shield, color: blue }

inputs:
  policy:
    description: >-
      A further policy, which may name signers. An absolute path is read as it is. A relative one is read from the
      branch that the change goes into, so that the change cannot edit it.
    default: ""
  binary:
    description: The absolute path of an installed trustcheck. Without it, trustcheck is built from this action's source.
    default: ""
  upload-sarif:
    description: Whether to send the violations to code scanning. That needs the permission `security-events`.
    default: "true"

outputs:
  sarif-file:
    description: The violations, as SARIF.
    value: ${{ steps.check.outputs.sarif-file }}
  summary-file:
    description: The violations and the changes, as Markdown.
    value: ${{ steps.check.outputs.summary-file }}

runs:
  using: composite
  steps:
    - id: install
      shell: bash
      env:
        BINARY: ${{ inputs.binary }}
      run: bash "$GITHUB_ACTION_PATH/action/install.sh"
    - id: check
      shell: bash
      env:
        BINARY: ${{ steps.install.outputs.binary }}
        POLICY: ${{ inputs.policy }}
        PULL_REQUEST_HEAD: ${{ github.event.pull_request.head.sha }}
        TARGET: ${{ github.event.pull_request.base.sha || github.event.merge_group.base_sha || github.event.before }}
      run: bash "$GITHUB_ACTION_PATH/action/check.sh"
    # The upload does not decide the job. It fails for a fork, and without Code Security.
    - if: ${{ !cancelled() && inputs.upload-sarif == 'true' && steps.check.outputs.sarif-file != '' }}
      continue-on-error: true
      uses: github/codeql-action/upload-sarif@v4
      with:
        sarif_file: ${{ steps.check.outputs.sarif-file }}
        category: trustcheck
