# Reviews a pull request when a user with write access opens it, pushes to it or labels it "fixproof".
# To review a fork's, or one with merge conflicts, run this workflow by hand: the pull_request event cannot.
name: Fixproof review

on:
  # Public repositories block pull_request_target by default. Where it is allowed, it can replace this event.
  pull_request:
    types: [opened, reopened, synchronize, ready_for_review, labeled]
  workflow_dispatch:
    inputs:
      target:
        description: The number or URL of a pull request
        required: true

permissions: {}

jobs:
  review:
    # A fork's pull_request event has no secrets.
    if: >-
      github.event_name == 'workflow_dispatch' ||
      (!github.event.pull_request.draft && github.event.sender.type != 'Bot' &&
      (github.event_name == 'pull_request_target' || github.event.pull_request.head.repo.full_name == github.repository) &&
      (github.event.action != 'labeled' || github.event.label.name == 'fixproof'))
    runs-on: ubuntu-latest
    timeout-minutes: 90
    concurrency: fixproof-pull-${{ github.event.pull_request.number || inputs.target }}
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
          # This job has secrets, so never check the pull request out. Fixproof fetches it and runs it in its sandbox.
          ref: ${{ github.base_ref }}
          persist-credentials: false
          fetch-depth: 0
      # Set up your project's toolchains here. Fixproof needs Node.js 26, and downloads a private copy if PATH has none.
      - uses: __SOURCE_NAME__/deploy/action@__SOURCE_COMMIT__
        with:
          task: review
          anthropic-api-key: ${{ secrets.ANTHROPIC_API_KEY }}
          token: ${{ secrets.FIXPROOF_TOKEN || github.token }}
