name: scheduled-job
version: "1.0"
description: Runs a program of the guest's again and again, from a systemd timer.
entrypoint: run.sh
mode: online
inputs:
  job:
    description: The timer's name.
  command:
    description: The command, as systemd's ExecStart takes it.
  seconds:
    description: The time between runs.
    default: 60
  user:
    description: Who runs it.
    default: root
