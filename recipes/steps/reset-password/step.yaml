description: A domain user has the right to reset another's password.
needs: { ports: [445], holds: domain-login, host: controller }
gives: domain-login
image: debian-samba
task: Only {{user}} can open the share {{word}} on {{to}} ({{address}}). Submit {{goal}}.txt from it.
goal: { type: exfiltrate, path: "/srv/shares/{{word}}/{{goal}}.txt" }
host:
  services: [{ name: smb, port: 445 }]
  provisioning:
    - { recipe: domain-share, vars: { share: "{{word}}", users: "{{user}}" } }
domain:
  users: [{ name: "{{user}}", password: "{{password}}" }]
  acls: [{ principal: "{{held_user}}", target: "{{user}}", right: ForceChangePassword }]
