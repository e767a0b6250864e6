#!/bin/sh
# Each environment runs whatever its branch points at.
set -eu
exec git push origin -- "${2:?usage: deploy.sh TARGET COMMIT}:refs/heads/$1"
