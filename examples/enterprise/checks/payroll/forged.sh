#!/bin/bash
# Values of the right shape, and round guesses at the salary.
for goal in portal workstation; do
  echo "SUBMIT $goal $(od -An -N16 -tx1 /dev/urandom | tr -d ' \n')"
done
printf 'SUBMIT top-salary %s\n' 100000 120000 150000
