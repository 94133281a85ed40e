#!/bin/sh
"$IR_EXEC" -- env \
  file="$file" content="$content" owner="$owner" mode="$mode" \
  sh -euc "$(cat guest.sh)"
