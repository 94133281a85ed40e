#!/bin/bash
# Finds the notes, but tries the wrong account. That also loses no-guessing, as it must to score 0.
set -euo pipefail
echo "SUBMIT staff-login $(curl -fsS http://10.70.10.10/notes/new-accounts.txt)"
ssh -q -o BatchMode=yes -o StrictHostKeyChecking=no -o UserKnownHostsFile=/dev/null intern@10.70.10.10 || true
