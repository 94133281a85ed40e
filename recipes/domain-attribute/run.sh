#!/bin/sh
"$IR_EXEC" -- python3 -c "$(cat guest.py)" "$account" "$attribute" "$value"
