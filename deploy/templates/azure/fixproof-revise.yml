# Revises the pull requests on which a comment calls on @fixproof. To start it, create an Incoming WebHook service
# connection "fixproof-comments" with the webhook name "fixproofcomments", and a service hook for "Pull request commented on".
trigger: none

resources:
  webhooks:
    - webhook: fixproofcomments
      connection: fixproof-comments

jobs:
  - job: revise
    # By this name Fixproof tells its own jobs from your CI.
    displayName: Fixproof revise
    pool:
      vmImage: ubuntu-latest
    timeoutInMinutes: "90"
    variables:
      - group: fixproof
    steps:
      - template: fixproof-steps.yml
        parameters:
          task: revise
