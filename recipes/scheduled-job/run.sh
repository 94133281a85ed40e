#!/bin/sh
"$IR_EXEC" -- env job="$job" command="$command" seconds="$seconds" user="$user" sh -euc "$(cat guest.sh)"
