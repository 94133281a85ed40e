description: A Redis server needs no password, and has a login cached.
needs: { ports: [6379] }
gives: password
task: Submit the session token that {{to}} ({{address}}) has cached.
goal: { type: flag, path: "/redis/{{word}}/token" }
host:
  services: [{ name: redis, port: 6379 }]
  provisioning:
    - recipe: redis
      vars: { commands: "HSET session:{{word}} user {{user}} password {{password}}" }
