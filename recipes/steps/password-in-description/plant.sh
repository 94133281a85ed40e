directory=/var/lib/samba/private/sam.ldb
ldbmodify -H $directory <<LDIF
$(ldbsearch -H $directory "(sAMAccountName=$user)" dn | sed -n '/^dn:/,/^$/p')
changetype: modify
replace: info
info: Recovery code $(cat)
LDIF
