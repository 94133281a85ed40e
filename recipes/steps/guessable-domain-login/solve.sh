# It is in /usr/share/wordlists/john.lst, so a check skips the wrong guesses.
domain_user=$user domain_password=$password
smb=(smbclient -E "//$address/$word" -W "$netbios" -U "$domain_user%$domain_password" -c)
secret=$(retry "${smb[@]}" "get $goal.txt -")
submit "$secret"
