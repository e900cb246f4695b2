# Deals a backlog out to a matrix of jobs that share one budget.
name: Fixproof backlog

on:
  workflow_dispatch:
    inputs:
      label:
        description: Every open ticket with this label
      tickets:
        description: "And these, as in: #12 #15 ENG-7"
      dollars:
        description: What all the jobs may spend together
        default: "50"
      jobs:
        description: The most jobs to use (up to 256)
        default: "20"

permissions: {}
concurrency: fixproof-backlog

jobs:
  plan:
    runs-on: ubuntu-latest
    timeout-minutes: 15
    permissions:
      contents: read
      issues: read
    outputs:
      matrix: ${{ steps.plan.outputs.matrix }}
      jobs: ${{ steps.plan.outputs.jobs }}
    steps:
      - uses: actions/checkout@de0fac2e4500dabe0009e67214ff5f5447ce83dd # v6.0.2
        with:
          persist-credentials: false
      - id: plan
        uses: __SOURCE_NAME__/deploy/action@__SOURCE_COMMIT__
        with:
          task: matrix

  resolve:
    name: resolve ${{ matrix.job }}
    needs: plan
    if: needs.plan.outputs.jobs != '0'
    runs-on: ubuntu-latest
    timeout-minutes: 350
    strategy:
      fail-fast: false
      # Each job works on four tickets at a time. Raise this as far as your model's rate limit allows.
      max-parallel: 5
      matrix: ${{ fromJSON(needs.plan.outputs.matrix) }}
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
          tickets: ${{ matrix.tickets }}
          dollars: ${{ matrix.dollars }}
          artifact: fixproof-job-${{ matrix.job }}

  summary:
    needs: resolve
    if: ${{ !cancelled() && needs.resolve.result != 'skipped' }}
    runs-on: ubuntu-latest
    timeout-minutes: 15
    steps:
      - uses: actions/download-artifact@3e5f45b2cfb9172054b4087a40e8e0b5a5461e7c # v8.0.1
        with:
          pattern: fixproof-job-*
          path: jobs
      - uses: __SOURCE_NAME__/deploy/action@__SOURCE_COMMIT__
        with:
          task: summary
          target: jobs
          artifact: fixproof-summary
