#!/bin/sh
# Judges a few commands in a throwaway project with a fake secret. Usage: demo.sh CMDGUARD
set -eu
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
mkdir -p "$scratch/home" "$scratch/project/src"
cd "$scratch/project"
echo 'API_KEY=not-a-real-key' > .env
echo 'print("set API_KEY in .env")' > src/app.py

# shellcheck disable=SC2016  # the commands are text to judge
for command in \
    'for f in .e*; do head "$f"; done' \
    'source .env && npm test' \
    'grep -rn API_KEY .' \
    'grep -n .env src/app.py'
do
    printf '$ cmdguard check '\''%s'\''\n' "$command"
    env -i HOME="$scratch/home" PATH="$(dirname "$1"):$PATH" cmdguard check "$command" || [ $? -eq 2 ]
    echo
done
