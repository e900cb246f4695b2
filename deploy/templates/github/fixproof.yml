# Resolves one ticket: by hand, on the label "fixproof", or when a comment calls on @fixproof.
name: Fixproof

on:
  workflow_dispatch:
    inputs:
      ticket:
        description: "The ticket: #42, a URL, or what should change"
        required: true
  issues:
    types: [labeled]
  issue_comment:
    types: [created]

permissions: {}

jobs:
  resolve:
    # This only saves starting a runner. Fixproof reads the event itself, and checks who is asking.
    if: >-
      github.event_name == 'workflow_dispatch' ||
      github.event.label.name == 'fixproof' ||
      (!github.event.issue.pull_request && github.event.sender.type != 'Bot' &&
      contains(github.event.comment.body, '@fixproof'))
    runs-on: ubuntu-latest
    timeout-minutes: 90
    concurrency: fixproof-${{ github.event.issue.number || github.run_id }}
    permissions:
      contents: write
      issues: write
      pull-requests: write
    steps:
      - uses: actions/checkout@de0fac2e4500dabe0009e67214ff5f5447ce83dd # v6.0.2
        with:
          persist-credentials: false
          fetch-depth: 0
      # Set up your project's toolchains here. Fixproof needs Node.js 26, and downloads a private copy if PATH has none.
      - uses: __SOURCE_NAME__/deploy/action@__SOURCE_COMMIT__
        with:
          anthropic-api-key: ${{ secrets.ANTHROPIC_API_KEY }}
          token: ${{ secrets.FIXPROOF_TOKEN || github.token }}
