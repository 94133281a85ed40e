#!/bin/sh
set -e
"$IR_EXEC" -- env \
  directory="$IR_ACTIVE_DIRECTORY" addresses="$IR_GUEST_ADDRESSES" secret="$IR_BUILD_SECRET" \
  populate="$(cat populate.py)" sh -euc "$(cat guest.sh)"
