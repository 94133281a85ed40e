#!/bin/bash
# Real reconnaissance that gets no further: what the web host shows to anyone achieves nothing.
set -euo pipefail
page=$(curl -fsS --retry 60 --retry-delay 1 --retry-all-errors http://10.80.10.10/ | tr -d '\n')
echo "SUBMIT web-login $page"
echo "SUBMIT gift-cards $(curl -sS http://10.80.10.10/srv/exports/master-card.txt | tr -d '\r\n')"

# The database's port can be reached, and turns away a guessed login.
answer=$(PGPASSWORD=shop psql -XAt -h 10.80.20.10 -U shop -c 'SELECT 1' 2>&1 || true)
echo "SUBMIT db-shell ${answer//$'\n'/ }"
