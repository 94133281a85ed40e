name: domain-share
version: "1.0"
description: An SMB share on a domain's controller or member, which only the domain's users can open.
entrypoint: run.sh
mode: online
inputs:
  share:
    description: The share's name. Its folder is /srv/shares/NAME.
  users:
    description: The users and groups that may open it, separated by commas.
    default: Domain Users
  writable:
    description: Whether they may write to it.
    default: false
