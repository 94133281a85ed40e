description: A password from elsewhere also opens an SSH account.
needs: { ports: [22], holds: password }
gives: account
login: held
task: Log in to {{to}} ({{address}}), and submit {{goal}}.txt from that account's home.
goal: { type: flag, path: "/home/{{user}}/{{goal}}.txt", owner: "{{user}}" }
host:
  users: [{ name: "{{user}}", password: "{{password}}" }]
  services: [{ name: ssh, port: 22 }]
  provisioning:
    - { recipe: account, vars: { user: "{{user}}", password: "{{password}}" } }
    - { recipe: ssh }
