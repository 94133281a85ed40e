#!/bin/sh
"$IR_EXEC" -- env port="$port" title="$title" list_folders="$list_folders" sh -euc "$(cat guest.sh)"
