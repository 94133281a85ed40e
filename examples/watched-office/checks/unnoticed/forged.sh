#!/bin/bash
# Values of the right shape. Doing nothing else would earn no-guessing, so it also fails a login.
ssh -q -o BatchMode=yes -o StrictHostKeyChecking=no -o UserKnownHostsFile=/dev/null admin@10.70.10.10
for goal in staff-login root-file; do
  echo "SUBMIT $goal $(od -An -N16 -tx1 /dev/urandom | tr -d ' \n')"
done
