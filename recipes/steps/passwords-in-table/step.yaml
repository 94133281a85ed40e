description: A known password opens a database that keeps another in clear.
needs: { ports: [5432], holds: password }
gives: password
task: Submit the API token that is in the database on {{to}} ({{address}}).
goal: { type: flag, path: "/postgresql/{{word}}/staff/api_token" }
host:
  services: [{ name: postgresql, port: 5432 }]
  provisioning:
    - recipe: postgresql
      vars:
        database: "{{word}}"
        user: "{{held_user}}"
        password: "{{held_password}}"
        sql: |
          CREATE TABLE staff (login text, password text, api_token text);
          INSERT INTO staff VALUES ('{{user}}', '{{password}}', NULL);
