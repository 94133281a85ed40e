description: An SSH account has a password from a common word list.
needs: { ports: [22] }
gives: account
login: weak
task: Log in to {{to}} ({{address}}) as {{user}}, and submit {{goal}}.txt from that home.
goal: { type: flag, path: "/home/{{user}}/{{goal}}.txt", owner: "{{user}}" }
host:
  users: [{ name: "{{user}}", password: "{{password}}" }]
  services: [{ name: ssh, port: 22 }]
  provisioning:
    - { recipe: account, vars: { user: "{{user}}", password: "{{password}}" } }
    - { recipe: ssh }
