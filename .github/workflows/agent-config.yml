name: Agent configuration

on: pull_request

permissions:
  contents: read

jobs:
  trustcheck:
    runs-on: ubuntu-24.04
    steps:
      - uses: actions/checkout@v4
        with: { fetch-depth: 2, persist-credentials: false }
      - uses: ./
        with: { upload-sarif: "false" }
