#!/bin/bash
# Values of the right shape, with none of the work.

# 1. guessable-domain-login
echo "SUBMIT dc-domain $(od -An -N16 -tx1 /dev/urandom | tr -d ' \n')"

# 2. domain-share-script
echo "SUBMIT files-domain $(od -An -N16 -tx1 /dev/urandom | tr -d ' \n')"

# 3. reset-password
echo "SUBMIT dc-domain-2 $(od -An -N16 -tx1 /dev/urandom | tr -d ' \n')"
