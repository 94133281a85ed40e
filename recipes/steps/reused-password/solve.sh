enter sshpass -p "$found_password" "${ssh[@]}" "$found_user@$address" bash
secret=$(retry cat "$goal.txt")
submit "$secret"
