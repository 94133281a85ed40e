echo "step: create $user"
id -- "$user" >/dev/null 2>&1 || useradd --create-home --shell /bin/bash -- "$user"
[ -z "$password" ] || printf '%s:%s\n' "$user" "$password" | chpasswd

set -f
for group in $(printf '%s' "$groups" | tr , ' '); do
  groupadd --force -- "$group"
  usermod --append --groups "$group" -- "$user"
done

if [ -n "$authorized_key" ]; then
  echo "step: authorize a key"
  keys=$(getent passwd -- "$user" | cut -d: -f6)/.ssh
  install -d -m 700 -o "$user" "$keys"
  printf '%s\n' "$authorized_key" >>"$keys/authorized_keys"
  chown -- "$user" "$keys/authorized_keys"
fi

if [ -n "$sudo" ]; then
  echo "step: grant sudo"
  # sudo skips a file whose name holds a dot.
  rule=/etc/sudoers.d/$(printf '%s' "$user" | tr . _)
  printf '%s ALL=(root) NOPASSWD: %s\n' "$user" "$sudo" >>"$rule"
  chmod 440 "$rule"
  visudo --check --file "$rule"
fi
