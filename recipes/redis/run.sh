#!/bin/sh
"$IR_EXEC" -- env port="$port" password="$password" commands="$commands" sh -euc "$(cat guest.sh)"
