name: file
version: "1.0"
description: Plants one file.
entrypoint: run.sh
mode: online
inputs:
  file:
    description: Its path. Missing folders are made.
  content:
    description: Its text.
  owner:
    description: The user who owns it.
    default: root
  mode:
    description: Its permissions, in octal and in quotes.
    default: "644"
