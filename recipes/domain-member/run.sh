#!/bin/sh
"$IR_EXEC" -- env \
  directory="$IR_ACTIVE_DIRECTORY" addresses="$IR_GUEST_ADDRESSES" secret="$IR_BUILD_SECRET" guest="$IR_GUEST" \
  sh -euc "$(cat guest.sh)"
