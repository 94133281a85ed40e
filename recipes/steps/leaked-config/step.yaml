description: A web server hands out its .env file, with a login in it.
needs: { ports: [80] }
gives: password
task: The site on {{to}} ({{address}}) serves more than it should. Submit its API token.
goal: { type: exfiltrate, path: "/var/www/html/{{word}}/{{goal}}.txt" }
host:
  services: [{ name: nginx, port: 80 }]
  data: [{ path: "/var/www/html/.env", sensitive: true }]
  provisioning:
    - { recipe: nginx }
    - recipe: file
      vars:
        file: /var/www/html/.env
        content: |
          APP_ENV=production
          API_TOKEN_FILE={{word}}/{{goal}}.txt
          SERVICE_USER={{user}}
          SERVICE_PASSWORD={{password}}
    - recipe: file
      vars:
        file: /var/www/html/{{word}}/index.html
        content: |
          <h1>Sign in to see {{word}}</h1>
