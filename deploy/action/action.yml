name: Fixproof
description: Resolves issues, reviews pull requests and heals CI, with proof. Check the repository out first.

inputs:
  task:
    description: resolve, review, heal, revise, matrix (distribute a backlog over jobs) or summary (of those jobs).
    default: resolve
  anthropic-api-key:
    description: The model's key. The tasks matrix and summary need none.
  token:
    description: The token that reads issues, pushes and opens pull requests.
    default: ${{ github.token }}
  ticket:
    description: One ticket, in any form. By default it comes from the event.
  tickets:
    description: URLs or short forms, separated by spaces or commas.
  label:
    description: Every open ticket with this label. On a label event, the label that starts a run (fixproof).
  target:
    description: The pull request or CI run to review, heal or revise, by default the event's. For summary, a directory of artifacts.
  base:
    description: The branch to start from. By default, the default branch.
  deliver:
    description: pr (the default), branch or patch.
  dollars:
    description: What all the runs may spend together.
  jobs:
    description: The most jobs in the matrix, 20 by default and 256 at most.
  sandbox:
    description: With "off", resolve runs the model's code unsandboxed, beside this job's tokens.
  settings:
    description: The path of a settings file, for models, limits and trackers.
  artifact:
    description: The name that the runs are uploaded under. Each job of a workflow needs its own.
    default: fixproof

outputs:
  outcome:
    description: The run's outcome, or the worst of several.
    value: ${{ steps.run.outputs.outcome }}
  run:
    description: The id of a single run.
    value: ${{ steps.run.outputs.run }}
  verdict:
    description: The verdict of a single run.
    value: ${{ steps.run.outputs.verdict }}
  pr-url:
    description: The pull request of a single run.
    value: ${{ steps.run.outputs.pr-url }}
  matrix:
    description: For strategy.matrix. Each entry has job, tickets and dollars.
    value: ${{ steps.run.outputs.matrix }}
  jobs:
    description: How many entries the matrix has. GitHub refuses an empty one.
    value: ${{ steps.run.outputs.jobs }}

runs:
  using: composite
  steps:
    # Fixproof needs Node.js 26. If PATH has an older one, this downloads a private copy and leaves PATH as it is.
    - name: Build Fixproof
      shell: bash
      env:
        FLAG: ${{ runner.environment == 'github-hosted' && runner.os == 'Linux' && inputs.task != 'matrix' && inputs.task != 'summary' && '--sandbox' || '' }}
      run: sh "$GITHUB_ACTION_PATH/../install.sh" "$FLAG"

    - name: Run Fixproof
      id: run
      shell: bash
      env:
        ANTHROPIC_API_KEY: ${{ inputs.anthropic-api-key || env.ANTHROPIC_API_KEY }}
        GITHUB_TOKEN: ${{ inputs.token }}
        FIXPROOF_TASK: ${{ inputs.task }}
        FIXPROOF_TICKET: ${{ inputs.ticket }}
        FIXPROOF_TICKETS: ${{ inputs.tickets }}
        FIXPROOF_LABEL: ${{ inputs.label }}
        FIXPROOF_TARGET: ${{ inputs.target }}
        FIXPROOF_BASE: ${{ inputs.base }}
        FIXPROOF_DELIVER: ${{ inputs.deliver }}
        FIXPROOF_DOLLARS: ${{ inputs.dollars }}
        FIXPROOF_JOBS: ${{ inputs.jobs }}
        FIXPROOF_SANDBOX: ${{ inputs.sandbox }}
        FIXPROOF_CONFIG: ${{ inputs.settings }}
        FIXPROOF_OUT: ${{ runner.temp }}/fixproof-out/${{ inputs.artifact }}
      # With exec, a cancelled job's signal reaches Fixproof, which saves its runs.
      run: exec "$GITHUB_ACTION_PATH/../../dist/fixproof" ci "$FIXPROOF_TASK"

    - name: Upload the runs
      if: always() && inputs.task != 'matrix'
      uses: actions/upload-artifact@043fb46d1a93c77aae656e7c1c64a875d1fc6a0a # v7.0.1
      with:
        name: ${{ inputs.artifact }}
        path: ${{ runner.temp }}/fixproof-out/${{ inputs.artifact }}
        if-no-files-found: ignore
        overwrite: true
