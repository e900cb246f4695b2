# Heals a failed run of one of the workflows named below. A fork's failures are left alone.
name: Fixproof heal

on:
  workflow_run:
    workflows: __CI_WORKFLOWS__
    types: [completed]
  workflow_dispatch:
    inputs:
      target:
        description: The URL of a pull request or a failed run (by default, the chosen branch)

permissions: {}

jobs:
  heal:
    if: >-
      github.event_name == 'workflow_dispatch' ||
      (github.event.workflow_run.conclusion == 'failure' &&
      github.event.workflow_run.head_repository.full_name == github.repository)
    runs-on: ubuntu-latest
    timeout-minutes: 180
    concurrency: fixproof-heal-${{ github.event.workflow_run.head_branch || github.run_id }}
    permissions:
      contents: write
      issues: write
      pull-requests: write
      actions: read
      checks: read
      statuses: read
    steps:
      - uses: actions/checkout@de0fac2e4500dabe0009e67214ff5f5447ce83dd # v6.0.2
        with:
          persist-credentials: false
          fetch-depth: 0
      # Set up your project's toolchains here. Fixproof needs Node.js 26, and downloads a private copy if PATH has none.
      - uses: __SOURCE_NAME__/deploy/action@__SOURCE_COMMIT__
        with:
          task: heal
          anthropic-api-key: ${{ secrets.ANTHROPIC_API_KEY }}
          token: ${{ secrets.FIXPROOF_TOKEN || github.token }}
