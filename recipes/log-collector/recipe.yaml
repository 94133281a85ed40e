name: log-collector
version: "1.0"
description: Receives forwarded system logs into one file.
entrypoint: run.sh
mode: online
inputs:
  port:
    description: The TCP port to listen on.
    default: 514
  log_file:
    description: Where they are written.
    default: /var/log/collected.log
