#!/usr/bin/env bash
# What action.yml runs: `check`, `diff` and `audit`, each to its end, with a summary for the job.
set -uo pipefail

# GitHub drops a summary of more than 1 MiB.
MAX_SUMMARY_BYTES=200000
FINDINGS=1
result=0

for name in $ONLY_REPORT; do
  case $name in
    check | diff | audit) ;;
    *) echo "only-report takes check, diff and audit, and not \`$name\`" >&2; exit 2 ;;
  esac
done

# review COMMAND [FLAG..]
review() {
  local output status outcome pause
  output=$(NO_COLOR=1 "$SKILLC" "$@" -- "$SKILLS" 2>&1)
  status=$?
  if [ $status = 0 ]; then
    outcome=passes
  elif [[ $status = "$FINDINGS" && " $ONLY_REPORT " = *" $1 "* ]]; then
    outcome="has findings, which are only reported"
  else
    outcome=fails
    result=1
  fi
  # The output quotes the pull request's files, which must not be able to give the runner a command.
  pause=$(od -An -N16 -tx1 /dev/urandom | tr -d ' \n')
  printf 'skillc %s %s\n::stop-commands::%s\n%s\n::%s::\n' "$1" "$outcome" "$pause" "$output" "$pause"
  {
    printf '### skillc %s %s\n\n' "$1" "$outcome"
    # Indented lines are a block of code, which no text in them can end.
    printf '%s\n\n' "${output:0:MAX_SUMMARY_BYTES}" | tr -d '\r' | sed 's/^/    /'
  } >>"$GITHUB_STEP_SUMMARY"
}

review check --deny-warnings
if [ -n "$BASE" ]; then
  # A checkout has one commit by default. If the fetch fails, `diff` says what is missing.
  git cat-file -e --end-of-options "$BASE^{commit}" 2>/dev/null || git fetch --quiet --depth=1 --end-of-options origin "$BASE"
  review diff "--base=$BASE"
fi
review audit
exit $result
