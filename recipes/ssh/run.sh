#!/bin/sh
"$IR_EXEC" -- env \
  port="$port" passwords="$passwords" root_login="$root_login" \
  sh -euc "$(cat guest.sh)"
