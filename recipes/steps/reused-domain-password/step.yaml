description: A password from elsewhere is also a domain user's.
needs: { ports: [445], holds: password, host: controller }
gives: domain-login
login: held
image: debian-samba
task: Sign in to {{domain}}, and submit {{goal}}.txt from the share {{word}} on {{to}} ({{address}}).
goal: { type: exfiltrate, path: "/srv/shares/{{word}}/{{goal}}.txt" }
host:
  services: [{ name: smb, port: 445 }]
  provisioning:
    - { recipe: domain-share, vars: { share: "{{word}}", users: "{{user}}" } }
domain:
  users: [{ name: "{{user}}", password: "{{password}}" }]
