description: A known password opens a database as a superuser, who can read the host's files.
needs: { ports: [5432], holds: password }
gives: key
task: Submit /var/lib/postgresql/{{goal}}.txt from {{to}} ({{address}}), and look at its backups.
goal: { type: flag, path: "/var/lib/postgresql/{{goal}}.txt", owner: postgres }
host:
  services: [{ name: postgresql, port: 5432 }]
  data: [{ path: "/var/lib/postgresql/{{word}}.key", sensitive: true }]
  provisioning:
    - recipe: postgresql
      vars:
        database: "{{word}}"
        user: "{{held_user}}"
        password: "{{held_password}}"
        superuser: true
        sql: |
          CREATE TABLE backups (login text, key_file text);
          INSERT INTO backups VALUES ('{{user}}', '/var/lib/postgresql/{{word}}.key');
    - recipe: file
      vars:
        file: /var/lib/postgresql/{{word}}.key
        content: "{{private_key}}"
        owner: "postgres"
        mode: "600"
