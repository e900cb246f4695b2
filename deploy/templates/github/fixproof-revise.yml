# Revises a pull request when a comment or a review on it calls on @fixproof.
name: Fixproof revise

on:
  issue_comment:
    types: [created]
  pull_request_review_comment:
    types: [created]
  pull_request_review:
    types: [submitted]

permissions: {}

jobs:
  revise:
    # This only saves starting a runner. Fixproof reads the comments itself, and checks who is asking.
    if: >-
      (github.event.issue.pull_request || github.event.pull_request.head.repo.full_name == github.repository) &&
      github.event.sender.type != 'Bot' &&
      (contains(github.event.comment.body, '@fixproof') || contains(github.event.review.body, '@fixproof'))
    runs-on: ubuntu-latest
    timeout-minutes: 90
    concurrency: fixproof-${{ github.event.issue.number || github.event.pull_request.number }}
    permissions:
      contents: write
      issues: write
      pull-requests: write
    steps:
      - uses: actions/checkout@de0fac2e4500dabe0009e67214ff5f5447ce83dd # v6.0.2
        with:
          # The pull request's code runs only in the sandbox, on a stage.
          ref: ${{ github.event.repository.default_branch }}
          persist-credentials: false
          fetch-depth: 0
      # Set up your project's toolchains here. Fixproof needs Node.js 26, and downloads a private copy if PATH has none.
      - uses: __SOURCE_NAME__/deploy/action@__SOURCE_COMMIT__
        with:
          task: revise
          anthropic-api-key: ${{ secrets.ANTHROPIC_API_KEY }}
          token: ${{ secrets.FIXPROOF_TOKEN || github.token }}
