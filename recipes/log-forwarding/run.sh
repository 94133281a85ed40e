#!/bin/sh
"$IR_EXEC" -- env collector="$collector" port="$port" sh -euc "$(cat guest.sh)"
