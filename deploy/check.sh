#!/bin/sh
# Checks what `fixproof init` writes, the Action, the scripts and the Terraform module. Run `npm run build` first.
# It needs actionlint, shellcheck, tofu and check-jsonschema. Arguments go to `tofu init`, as in -plugin-dir=DIR.
set -eu
deploy="$(cd "$(dirname "$0")" && pwd)"
scratch="$(mktemp -d)"
trap 'rm -rf "$scratch"' EXIT
cd "$scratch"
git init --quiet
commit=0123456789012345678901234567890123456789
for system in github gitlab azure; do
  node "$deploy/../dist/cli.js" init --ci "$system" --from "https://git.example/owner/name#$commit" >/dev/null
done

actionlint
# As a local Action, it has its inputs and outputs checked against the workflows too.
cp -R "$deploy/action" action
sed -i.orig "s|owner/name/deploy/action@$commit|./action|" .github/workflows/*.yml
actionlint
check-jsonschema --builtin-schema vendor.github-actions action/action.yml
# check-jsonschema reads one YAML document from each file.
sed '/^---$/,$d' .gitlab/fixproof.yml >gitlab-header.yml
sed '1,/^---$/d' .gitlab/fixproof.yml >gitlab-jobs.yml
check-jsonschema --builtin-schema vendor.gitlab-ci --data-transform gitlab-ci gitlab-header.yml gitlab-jobs.yml
check-jsonschema --builtin-schema vendor.azure-pipelines --data-transform azure-pipelines --regex-variant nonunicode \
  .azure-pipelines/*.yml
shellcheck "$deploy"/*.sh "$deploy"/terraform/azure/*.sh

cp -R "$deploy/terraform/azure" module
tofu -chdir=module fmt -check -diff
tofu -chdir=module init -backend=false "$@" >/dev/null
tofu -chdir=module validate
