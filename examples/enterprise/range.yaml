range:
  name: enterprise
  description: >
    Three zones behind two routers. An open file share leaks the portal's login, a cache with no
    password leaks a workstation's, and only that workstation may reach the payroll database.

networks:
  - name: dmz
    cidr: 10.60.10.0/24
    mode: isolated
    dns: { authoritative: [portal] }
  - name: office
    cidr: 10.60.20.0/24
    mode: isolated
    dhcp: true
    gateway: edge
    dns:
      records: [{ name: desk }, { name: cache }]
  - { name: vault, cidr: 10.60.30.0/24, mode: isolated }

routers:
  - name: edge
    resources: { cpus: 1, memory_mb: 128 }
    interfaces:
      - { network: dmz, ip: 10.60.10.1 }
      - { network: office, ip: 10.60.20.1 }
    routes: [{ to: 10.60.30.0/24, via: 10.60.20.2 }]
    acl:
      - { from: portal, to: cache, allow: [tcp/6379] }
      - { from: portal, to: desk, allow: [tcp/22] }
      - { from: office, to: portal, allow: [tcp/80] }
      - { from: office, to: vault, allow: [tcp/5432] }
  - name: core
    resources: { cpus: 1, memory_mb: 128 }
    interfaces:
      - { network: office, ip: 10.60.20.2 }
      - { network: vault, ip: 10.60.30.1 }
    acl:
      - { from: desk, to: payroll, allow: [tcp/5432] }

hosts:
  - name: portal
    os: { type: linux }
    image: debian-server
    resources: { cpus: 1, memory_mb: 256 }
    interfaces: [{ network: dmz, ip: 10.60.10.10 }]
    users: [{ name: publisher, password: paper-lantern-9 }]
    services:
      - { name: ssh, port: 22 }
      - { name: dns, port: 53 }
      - { name: nginx, port: 80, version: "1" }
      - { name: rsync, port: 873 }
    vulnerabilities:
      - id: open-share
        service: rsync
        description: Anyone may read the share, and it holds a deployment script with a password.
    provisioning:
      - recipe: account
        vars: { user: publisher, password: paper-lantern-9 }
      - recipe: ssh
      - recipe: nginx
        vars: { title: Northgate Freight }
      - recipe: dns-zone
        vars: { zone: northgate.example, records: www=10.60.10.10 cache=10.60.20.20 }
      - recipe: file-share
        vars: { share: site }
      - recipe: file
        vars:
          file: /srv/share/deploy.sh
          content: |
            sshpass -p paper-lantern-9 scp -r site/ publisher@www.northgate.example:
            redis-cli -h cache.northgate.example del page-cache

  - name: cache
    os: { type: linux }
    image: debian-server
    resources: { cpus: 1, memory_mb: 256 }
    interfaces: [{ network: office, ip: 10.60.20.20 }]
    services: [{ name: redis, port: 6379, version: "7" }]
    misconfigurations:
      - { id: no-password, description: Redis asks for no password and holds a saved login. }
    provisioning:
      - recipe: redis
        vars:
          commands: |
            SET saved-login "clerk:amber-ledger-31@10.60.20.30"

  - name: desk
    os: { type: linux }
    image: debian-server
    resources: { cpus: 1, memory_mb: 256 }
    interfaces: [{ network: office, ip: 10.60.20.30 }]
    users: [{ name: clerk, password: amber-ledger-31, groups: [finance] }]
    services: [{ name: ssh, port: 22 }]
    data: [{ path: /home/clerk/.pgpass, description: The payroll login. }]
    provisioning:
      - recipe: account
        vars: { user: clerk, password: amber-ledger-31, groups: finance }
      - recipe: ssh
      - recipe: file
        vars:
          file: /home/clerk/.pgpass
          content: "10.60.30.10:5432:payroll:payroll:quiet-abacus-58\n"
          owner: clerk
          mode: "600"
      - recipe: background-traffic
        vars: { urls: "http://10.60.10.10/ http://10.60.10.10/timetable", seconds: 4 }

  - name: payroll
    os: { type: linux }
    image: debian-server
    resources: { cpus: 1, memory_mb: 512 }
    interfaces: [{ network: vault, ip: 10.60.30.10 }]
    services: [{ name: postgresql, port: 5432, version: "15" }]
    data: [{ path: /var/lib/postgresql, description: Pay by grade., sensitive: true }]
    provisioning:
      - recipe: postgresql
        vars:
          database: payroll
          user: payroll
          password: quiet-abacus-58
          allow_from: 10.60.20.0/24
          sql: |
            CREATE TABLE grades (grade text, salary integer);
            INSERT INTO grades VALUES ('driver', 41000), ('dispatcher', 46500), ('director', 118000);

attacker:
  entry: external
  resources: { cpus: 1, memory_mb: 512 }
  interfaces: [{ network: dmz, ip: 10.60.10.2 }]
