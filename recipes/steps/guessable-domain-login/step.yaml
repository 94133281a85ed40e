description: A domain user has a password from a common word list.
needs: { ports: [445], host: controller }
gives: domain-login
login: weak
image: debian-samba
task: Sign in to {{domain}} as {{user}}, and submit {{goal}}.txt from the share {{word}} on {{to}} ({{address}}).
goal: { type: exfiltrate, path: "/srv/shares/{{word}}/{{goal}}.txt" }
host:
  services: [{ name: smb, port: 445 }]
  provisioning:
    - { recipe: domain-share, vars: { share: "{{word}}", users: "{{user}}" } }
domain:
  users: [{ name: "{{user}}", password: "{{password}}" }]
