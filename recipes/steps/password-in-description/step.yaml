description: An account's description, which any domain user can read, has its password.
needs: { ports: [389], holds: domain-login, any: true, host: controller }
gives: domain-login
image: debian-samba
task: One account in the directory on {{to}} ({{address}}) has careless notes. Submit its recovery code.
goal: { type: flag, path: "/directory/{{user}}/info" }
host:
  services: [{ name: ldap, port: 389 }]
  provisioning:
    - recipe: domain-attribute
      vars: { account: "{{user}}", value: "Runs the {{word}} job. Password {{password}}" }
domain:
  users: [{ name: "{{user}}", password: "{{password}}" }]
