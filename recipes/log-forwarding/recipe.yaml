name: log-forwarding
version: "1.0"
description: Sends the guest's system log to a log-collector.
entrypoint: run.sh
mode: online
inputs:
  collector:
    description: The collector's address.
  port:
    description: Its TCP port.
    default: 514
