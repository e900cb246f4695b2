# The steps that Fixproof's pipelines share.
parameters:
  - name: task
    type: string
    values: [resolve, review, heal, revise]

steps:
  - checkout: self
    fetchDepth: "0"
    persistCredentials: "false"

  # Set up your project's toolchains here. Fixproof needs Node.js 26, and downloads a private copy if PATH has none.

  - bash: |
      set -eu
      git init --quiet "$AGENT_TEMPDIRECTORY/fixproof"
      cd "$AGENT_TEMPDIRECTORY/fixproof"
      # The job's token is offered to this organization alone.
      git -c "http.$SYSTEM_COLLECTIONURI.extraHeader=Authorization: Bearer $SYSTEM_ACCESSTOKEN" \
        fetch --quiet --depth 1 __SOURCE_URL__ __SOURCE_COMMIT__
      git checkout --quiet __SOURCE_COMMIT__
      env -u SYSTEM_ACCESSTOKEN sh deploy/install.sh --sandbox
    displayName: Build Fixproof
    env:
      SYSTEM_ACCESSTOKEN: $(System.AccessToken)

  - bash: |
      export FIXPROOF_SHARD="${SYSTEM_JOBPOSITIONINPHASE:-1}/${SYSTEM_TOTALJOBSINPHASE:-1}"
      status=0
      "$AGENT_TEMPDIRECTORY/fixproof/dist/fixproof" ci "$FIXPROOF_TASK" || status=$?
      echo "##vso[task.uploadsummary]$FIXPROOF_OUT/summary.md"
      if [ "$status" != 3 ]; then exit "$status"; fi
      echo '##vso[task.complete result=SucceededWithIssues;]A run needs your input.'
    displayName: Run Fixproof
    env:
      ANTHROPIC_API_KEY: $(ANTHROPIC_API_KEY)
      SYSTEM_ACCESSTOKEN: $(System.AccessToken)
      FIXPROOF_TASK: ${{ parameters.task }}
      FIXPROOF_OUT: $(Agent.TempDirectory)/fixproof-out

  - publish: $(Agent.TempDirectory)/fixproof-out
    artifact: fixproof-$(System.JobId)-$(System.JobAttempt)
    displayName: Upload the runs
    condition: always()
