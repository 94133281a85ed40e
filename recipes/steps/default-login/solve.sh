enter sshpass -p "$user" "${ssh[@]}" "$user@$address" bash
secret=$(retry cat "$goal.txt")
submit "$secret"
