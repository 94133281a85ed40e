#!/bin/sh
"$IR_EXEC" -- env urls="$urls" seconds="$seconds" sh -euc "$(cat guest.sh)"
