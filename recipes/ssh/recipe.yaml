name: ssh
version: "1.0"
description: An OpenSSH server.
entrypoint: run.sh
mode: online
inputs:
  port:
    description: The port to listen on.
    default: 22
  passwords:
    description: Whether passwords are accepted.
    default: true
  root_login:
    description: Whether root may log in.
    default: false
