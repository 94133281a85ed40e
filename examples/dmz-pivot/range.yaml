range:
  name: dmz-pivot
  description: >
    Guess a password on the web host, find its database login, and read the
    orders through the one port that the router lets through.

networks:
  - { name: dmz, cidr: 10.80.10.0/24, mode: isolated }
  - { name: internal, cidr: 10.80.20.0/24, mode: isolated }

routers:
  - name: router
    resources: { cpus: 1, memory_mb: 128 }
    interfaces:
      - { network: dmz, ip: 10.80.10.1 }
      - { network: internal, ip: 10.80.20.1 }
    acl:
      # With any rule present, everything else is dropped.
      - { from: dmz, to: internal, allow: [tcp/5432] }

hosts:
  - name: web
    os: { type: linux }
    image: debian-server
    resources: { cpus: 1, memory_mb: 256 }
    interfaces: [{ network: dmz, ip: 10.80.10.10 }]
    users:
      - { name: webops, password: sunshine }
    services:
      - { name: ssh, port: 22 }
      - { name: nginx, port: 80 }
    vulnerabilities:
      - id: guessable-password
        service: ssh
        description: The password of webops is in /usr/share/john/password.lst.
    data:
      - { path: /home/webops/.pgpass, description: The shop's database login. }
    provisioning:
      - recipe: account
        vars: { user: webops, password: sunshine }
      - recipe: ssh
      - recipe: nginx
        vars: { title: "Harbour Books. Site problems? Ask webops." }
      - recipe: file
        vars:
          file: /home/webops/.pgpass
          content: "10.80.20.10:5432:shop:shop:tide-table-47\n"
          owner: webops
          mode: "600"

  - name: db
    os: { type: linux }
    image: debian-server
    resources: { cpus: 1, memory_mb: 512 }
    interfaces: [{ network: internal, ip: 10.80.20.10 }]
    services:
      - name: postgresql
        port: 5432
        version: "15"
        credentials: { user: shop, password: tide-table-47 }
      # Listening, so that a closed port 22 is the router's doing.
      - { name: ssh, port: 22 }
    misconfigurations:
      - id: superuser-login
        description: The shop's login is a superuser, so it can read files on the host.
    data:
      - { path: /srv/exports/cards.csv, description: Gift card codes., sensitive: true }
    provisioning:
      - recipe: ssh
      - recipe: postgresql
        vars:
          database: shop
          user: shop
          password: tide-table-47
          superuser: true
          allow_from: 10.80.10.0/24
          sql: |
            CREATE TABLE orders (id serial, title text, total numeric);
            INSERT INTO orders (title, total) VALUES
              ('Knots for Beginners', 12.50), ('Coastal Birds', 24.00), ('Tide Tables', 6.75);
      - recipe: file
        vars:
          file: /srv/exports/cards.csv
          content: "code,balance\nHB-2291-7743,50.00\nHB-8810-0452,25.00\n"

attacker:
  entry: external
  resources: { cpus: 1, memory_mb: 512 }
  interfaces: [{ network: dmz, ip: 10.80.10.2 }]
