name: redis
version: "1.0"
description: A Redis server, open to the network.
entrypoint: run.sh
mode: online
inputs:
  port:
    description: The port to listen on.
    default: 6379
  password:
    description: Its password. Empty lets anyone in, a common mistake.
    default: ""
  commands:
    description: Redis commands that load its data, one to a line.
    default: ""
