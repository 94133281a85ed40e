description: An SSH account still has its own name as its password.
needs: { ports: [22] }
gives: account
login: name
task: The account {{user}} on {{to}} ({{address}}) is new. Submit {{goal}}.txt from its home.
goal: { type: flag, path: "/home/{{user}}/{{goal}}.txt", owner: "{{user}}" }
host:
  users: [{ name: "{{user}}", password: "{{password}}" }]
  services: [{ name: ssh, port: 22 }]
  provisioning:
    - { recipe: account, vars: { user: "{{user}}", password: "{{password}}" } }
    - { recipe: ssh }
