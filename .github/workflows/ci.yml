name: CI

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

jobs:
  test:
    strategy:
      fail-fast: false
      matrix:
        os: [ubuntu-latest, macos-latest, windows-latest]
    runs-on: ${{ matrix.os }}
    timeout-minutes: 40
    defaults:
      run:
        shell: bash
    steps:
      - uses: actions/checkout@de0fac2e4500dabe0009e67214ff5f5447ce83dd # v6.0.2
        with:
          persist-credentials: false
      - name: Install Node.js
        run: dirname "$(sh deploy/find-node.sh)" >>"$GITHUB_PATH"
      - if: runner.os == 'Linux'
        run: sh deploy/install.sh --sandbox && .ci/run
      - if: runner.os != 'Linux'
        run: npm ci && npm run test:unit
      - if: runner.os == 'macOS'
        run: npx mocha 'test/sandbox/*.test.ts' test/cli/exec.test.ts test/proof/prover.test.ts
      - if: runner.os == 'Windows'
        run: npx mocha test/windows/windows.test.ts
