collectors:
  - name: syslog
    guest: monitor
    source: { kind: file, path: /var/log/collected.log }
