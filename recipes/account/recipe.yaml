name: account
version: "1.0"
description: A user account, with a password, a key and sudo rights if you want them.
entrypoint: run.sh
mode: online
inputs:
  user:
    description: The account name. An existing account is updated.
  password:
    description: Its password. Empty leaves password logins locked.
    default: ""
  groups:
    description: Groups to join, separated by commas. Missing ones are created.
    default: ""
  authorized_key:
    description: An SSH public key that may log in as it.
    default: ""
  sudo:
    description: What it may run as root with no password, in sudoers syntax, such as ALL.
    default: ""
