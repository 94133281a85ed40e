#!/bin/sh
"$IR_EXEC" -- env share="$share" users="$users" writable="$writable" sh -euc "$(cat guest.sh)"
