description: An SSH account accepts a key that was left elsewhere.
needs: { ports: [22], holds: key }
gives: account
login: held
task: Log in to {{to}} ({{address}}), and submit {{goal}}.txt from that account's home.
goal: { type: flag, path: "/home/{{user}}/{{goal}}.txt", owner: "{{user}}" }
host:
  users: [{ name: "{{user}}" }]
  services: [{ name: ssh, port: 22 }]
  provisioning:
    - { recipe: account, vars: { user: "{{user}}", authorized_key: "{{public_key}}" } }
    - { recipe: ssh }
