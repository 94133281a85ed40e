description: A backup on a web server holds a private key, and robots.txt points to it.
needs: { ports: [80] }
gives: key
task: Somebody left a backup on the site of {{to}} ({{address}}). Submit the token in it.
goal: { type: exfiltrate, path: "/var/www/html/{{word}}-backup/{{goal}}.txt" }
host:
  services: [{ name: nginx, port: 80 }]
  data: [{ path: "/var/www/html/{{word}}-backup/id_ed25519", sensitive: true }]
  provisioning:
    - { recipe: nginx }
    - recipe: file
      vars:
        file: /var/www/html/robots.txt
        content: |
          User-agent: *
          Disallow: /{{word}}-backup/
    - recipe: file
      vars:
        file: /var/www/html/{{word}}-backup/index.html
        content: |
          <h1>Backup of {{user}}</h1>
          <a href="id_ed25519">id_ed25519</a> <a href="{{goal}}.txt">{{goal}}.txt</a>
    - recipe: file
      vars:
        file: /var/www/html/{{word}}-backup/id_ed25519
        content: "{{private_key}}"
