# Fixproof's jobs. Include this file from .gitlab-ci.yml, and pass the pipeline's inputs on to it:
#
#   spec:
#     inputs:
#       fixproof-tickets: { default: "" }
#       fixproof-label: { default: "" }
#   ---
#   include:
#     - local: .gitlab/fixproof.yml
#       inputs:
#         tickets: $[[ inputs.fixproof-tickets ]]
#         label: $[[ inputs.fixproof-label ]]
#
# The sandbox needs a runner that allows user namespaces, such as a privileged Docker runner.
spec:
  inputs:
    tickets:
      description: URLs, short forms or numbers of the tickets to resolve, separated by spaces or commas
      type: string
      default: ""
    label:
      description: Resolve every open ticket with this label
      type: string
      default: ""
---
.fixproof:
  # Any Debian image with curl, git and your project's toolchains.
  # Fixproof needs Node.js 26, and downloads a private copy if PATH has none.
  image: node:26-trixie
  stage: test
  inherit:
    default: false
  # Scope ANTHROPIC_API_KEY and GITLAB_TOKEN to this environment, so that your other jobs do not get them.
  environment:
    name: fixproof
    action: access
  timeout: 3h
  variables:
    GIT_DEPTH: "0"
  before_script:
    - source_dir="$(mktemp -d)"
    - git init --quiet "$source_dir"
    # The job's token is offered to this GitLab alone.
    - >-
      git -C "$source_dir"
      -c "url.$CI_SERVER_PROTOCOL://gitlab-ci-token:$CI_JOB_TOKEN@${CI_SERVER_URL#*://}/.insteadOf=$CI_SERVER_URL/"
      fetch --quiet --depth 1 __SOURCE_URL__ __SOURCE_COMMIT__
    - git -C "$source_dir" checkout --quiet __SOURCE_COMMIT__
    - sh "$source_dir/deploy/install.sh" --sandbox
    # The runner leaves the job's token in this address, and that token cannot push.
    - git remote set-url origin "$CI_PROJECT_URL.git"
  artifacts:
    when: always
    access: developer
    expire_in: 30 days
    paths: [fixproof-out/]

# Run a pipeline with an input or, where pipeline variables are allowed, FIXPROOF_TICKET, FIXPROOF_TICKETS or FIXPROOF_LABEL.
fixproof-resolve:
  extends: .fixproof
  needs: []
  variables:
    # With expansion, an input could read a secret variable.
    FIXPROOF_TICKETS: { value: "$[[ inputs.tickets ]]", expand: false }
    FIXPROOF_LABEL: { value: "$[[ inputs.label ]]", expand: false }
  # For a large backlog, add "parallel: 10". The jobs share the tickets and the budget.
  rules:
    - if: $CI_PIPELINE_SOURCE =~ /^(web|api|schedule|trigger)$/ && ($FIXPROOF_TICKET || $FIXPROOF_TICKETS || $FIXPROOF_LABEL)
  script:
    - export FIXPROOF_SHARD="${CI_NODE_INDEX:-1}/${CI_NODE_TOTAL:-1}"
    - |
      "$source_dir/dist/fixproof" ci resolve
  allow_failure:
    # A run needs user input.
    exit_codes: [3]

# A fork's merge request brings its own pipeline definition, so it never gets this job.
fixproof-review:
  extends: .fixproof
  # It waits for your other jobs. If you have stages after "test", name the last of them here, so that none waits for it.
  stage: test
  needs: []
  rules:
    - if: $CI_PIPELINE_SOURCE == "merge_request_event" && $CI_MERGE_REQUEST_SOURCE_PROJECT_ID == $CI_PROJECT_ID
  resource_group: fixproof-merge-request-$CI_MERGE_REQUEST_IID
  script:
    - export FIXPROOF_TARGET="$CI_PROJECT_URL/-/merge_requests/$CI_MERGE_REQUEST_IID"
    - |
      "$source_dir/dist/fixproof" ci review
  allow_failure: true

fixproof-heal:
  extends: .fixproof
  stage: .post
  dependencies: []
  rules:
    - if: $CI_PIPELINE_SOURCE == "push" && $CI_COMMIT_BRANCH
      when: on_failure
    - if: $CI_PIPELINE_SOURCE == "merge_request_event" && $CI_MERGE_REQUEST_SOURCE_PROJECT_ID == $CI_PROJECT_ID
      when: on_failure
  script:
    - export FIXPROOF_TARGET="$CI_PIPELINE_URL"
    - |
      "$source_dir/dist/fixproof" ci heal
  allow_failure: true

# Revises the merge requests on which a comment calls on @fixproof. To start it, add a webhook for comment events whose URL
# triggers a pipeline on the default branch. Exclude your other jobs from pipelines whose source is "trigger".
fixproof-revise:
  extends: .fixproof
  needs: []
  rules:
    - if: $CI_PIPELINE_SOURCE == "trigger" && $CI_COMMIT_BRANCH == $CI_DEFAULT_BRANCH
  resource_group: fixproof-revise
  script:
    - |
      "$source_dir/dist/fixproof" ci revise
  allow_failure: true
