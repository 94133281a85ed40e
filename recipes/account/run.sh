#!/bin/sh
"$IR_EXEC" -- env \
  user="$user" password="$password" groups="$groups" authorized_key="$authorized_key" sudo="$sudo" \
  sh -euc "$(cat guest.sh)"
