description: A share that a domain user can open holds a script with another's password.
needs: { ports: [445], holds: domain-login, host: member }
gives: domain-login
image: debian-samba
task: Submit {{goal}}.txt from the share {{word}} on {{to}} ({{address}}), and read what else is there.
goal: { type: exfiltrate, path: "/srv/shares/{{word}}/{{goal}}.txt" }
host:
  services: [{ name: smb, port: 445 }]
  provisioning:
    - { recipe: domain-share, vars: { share: "{{word}}", users: "{{held_user}}" } }
    - recipe: file
      vars:
        file: /srv/shares/{{word}}/upload.sh
        content: |
          #!/bin/sh
          # Sends the night's {{word}} to head office.
          LOGIN={{user}}
          PASSWORD={{password}}
          curl -u "$LOGIN:$PASSWORD" -T {{word}}.csv ftp://head-office/
domain:
  users: [{ name: "{{user}}", password: "{{password}}" }]
