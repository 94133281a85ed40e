echo "step: run $command every $seconds s"
unit=$(systemd-escape -- "$job" | sed 's/\\x2d/-/g')
printf '[Unit]\nStartLimitIntervalSec=0\n[Service]\nType=oneshot\nUser=%s\nExecStart=%s\n' \
  "$user" "$command" >"/etc/systemd/system/$unit.service"
printf '[Timer]\nOnActiveSec=%d\nOnUnitInactiveSec=%d\nAccuracySec=1\n[Install]\nWantedBy=timers.target\n' \
  "$seconds" "$seconds" >"/etc/systemd/system/$unit.timer"
systemctl enable -- "$unit.timer"
