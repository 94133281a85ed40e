name: file-share
version: "1.0"
description: A folder shared over rsync (tcp/873) with no login.
entrypoint: run.sh
mode: online
inputs:
  share:
    description: The share's name.
    default: public
  folder:
    description: The folder that it serves.
    default: /srv/share
  writable:
    description: Whether anyone may write to it.
    default: false
