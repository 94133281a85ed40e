#!/bin/sh
"$IR_EXEC" -- env share="$share" folder="$folder" writable="$writable" sh -euc "$(cat guest.sh)"
