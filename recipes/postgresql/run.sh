#!/bin/sh
"$IR_EXEC" -- env \
  database="$database" user="$user" password="$password" superuser="$superuser" allow_from="$allow_from" port="$port" sql="$sql" \
  sh -euc "$(cat guest.sh)"
