#!/bin/sh
echo "step: copy $program to $file, setuid"
"$IR_EXEC" -- install -D -o root -g root -m 4755 -- "$program" "$file"
