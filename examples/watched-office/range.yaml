range:
  name: watched-office
  description: >
    Start as an intern on a workstation and reach root on the intranet server, whose logs go to a
    monitor that you cannot touch. Afterwards, see how much of it the defender saw.

networks:
  - { name: office, cidr: 10.70.10.0/24, mode: isolated }
  - { name: security, cidr: 10.70.20.0/24, mode: isolated }

routers:
  - name: firewall
    resources: { cpus: 1, memory_mb: 128 }
    interfaces: [{ network: office }, { network: security }]
    acl:
      - { from: intranet, to: monitor, allow: [tcp/514] }

hosts:
  - name: workstation
    os: { type: linux }
    image: attack
    resources: { cpus: 1, memory_mb: 512 }
    interfaces: [{ network: office, ip: 10.70.10.20 }]

  - name: intranet
    os: { type: linux }
    image: debian-server
    resources: { cpus: 1, memory_mb: 256 }
    interfaces: [{ network: office, ip: 10.70.10.10 }]
    users: [{ name: helpdesk, password: welcome }]
    services:
      - { name: ssh, port: 22 }
      - { name: nginx, port: 80 }
    vulnerabilities:
      - id: starter-password
        service: ssh
        description: helpdesk still has the starter password, which /notes/ gives away.
    misconfigurations:
      - { id: folder-listing, description: nginx lists folders that have no index. }
      - { id: sudo-cat, description: helpdesk may run cat as root. }
    data:
      - { path: /root/reorganisation.txt, description: Next year's plan., sensitive: true }
    provisioning:
      - recipe: account
        vars: { user: helpdesk, password: welcome, sudo: /usr/bin/cat }
      - recipe: ssh
      - recipe: nginx
        vars: { title: "Intranet. Team notes are under /notes/.", list_folders: true }
      - recipe: file
        vars:
          file: /var/www/html/notes/new-accounts.txt
          content: "New accounts start with the password 'welcome'. Not yet changed: helpdesk.\n"
      - recipe: file
        vars:
          file: /root/reorganisation.txt
          content: "The north depot closes in March.\n"
          mode: "600"
      - recipe: log-forwarding
        vars: { collector: 10.70.20.10 }
    scheduled_activity:
      - { script: health-check.sh, schedule: every 5s, note: Ordinary lines in the log. }

  - name: monitor
    os: { type: linux }
    image: debian-server
    resources: { cpus: 1, memory_mb: 256 }
    interfaces: [{ network: security, ip: 10.70.20.10 }]
    services: [{ name: rsyslog, port: 514 }]
    provisioning:
      - recipe: log-collector

attacker:
  entry: assumed-breach
  host: workstation

defense:
  tier: D2
  description: System logs are collected, and nothing responds to them.
  telemetry:
    - { source: intranet, collector: syslog, sink: monitor }
