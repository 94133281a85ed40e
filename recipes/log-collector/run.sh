#!/bin/sh
"$IR_EXEC" -- env port="$port" log_file="$log_file" sh -euc "$(cat guest.sh)"
