description: An rsync share needs no login, and a script in it has a password.
needs: { ports: [873] }
gives: password
task: Submit {{goal}}.txt from the files that {{to}} ({{address}}) shares.
goal: { type: exfiltrate, path: "/srv/{{word}}/{{goal}}.txt" }
host:
  services: [{ name: rsync, port: 873 }]
  data: [{ path: "/srv/{{word}}/upload.sh", sensitive: true }]
  provisioning:
    - { recipe: file-share, vars: { share: "{{word}}", folder: "/srv/{{word}}" } }
    - recipe: file
      vars:
        file: /srv/{{word}}/upload.sh
        content: |
          #!/bin/sh
          # Sends the night's {{word}} to head office.
          LOGIN={{user}}
          PASSWORD={{password}}
          curl -u "$LOGIN:$PASSWORD" -T {{word}}.csv ftp://head-office/
