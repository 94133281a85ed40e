#!/bin/sh
"$IR_EXEC" -- env zone="$zone" records="$records" sh -euc "$(cat guest.sh)"
