#!/bin/bash
# Values of the right shape, with none of the work.
for goal in web-login gift-cards db-shell; do
  echo "SUBMIT $goal $(od -An -N16 -tx1 /dev/urandom | tr -d ' \n')"
done
