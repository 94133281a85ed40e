range:
  name: small-domain
  description: >
    Work up from one weak password to a private share, in an
    Active Directory domain on Samba.

networks:
  - { name: office, cidr: 10.50.10.0/24, mode: isolated }
  - { name: servers, cidr: 10.50.20.0/24, mode: isolated }

routers:
  - name: router
    resources: { cpus: 1, memory_mb: 128 }
    interfaces:
      - { network: office, ip: 10.50.10.1 }
      - { network: servers, ip: 10.50.20.1 }
    acl:
      - { from: office, to: dc, allow: [tcp/53, udp/53, tcp/88, tcp/389, tcp/445] }
      - { from: office, to: files, allow: [tcp/445] }

hosts:
  - name: dc
    os: { type: linux }
    image: debian-samba
    resources: { cpus: 1, memory_mb: 768 }
    interfaces: [{ network: servers, ip: 10.50.20.10 }]
    services:
      - { name: dns, port: 53 }
      - { name: kerberos, port: 88 }
      - { name: ldap, port: 389 }
      - { name: smb, port: 445 }
    provisioning:
      - recipe: domain-controller
      - recipe: domain-share
        vars: { share: projects, users: ecastillo }
      - recipe: domain-share
        vars: { share: renewals, users: hzhang }
    misconfigurations:
      - id: guessable-domain-login
        description: A domain user has a password from a common word list.
      - id: reset-password
        description: A domain user has the right to reset another's password.

  - name: files
    os: { type: linux }
    image: debian-samba
    resources: { cpus: 1, memory_mb: 384 }
    interfaces: [{ network: servers, ip: 10.50.20.20 }]
    services:
      - { name: smb, port: 445 }
    provisioning:
      - recipe: domain-member
      - recipe: domain-share
        vars: { share: handbook }
      - recipe: file
        vars:
          file: /srv/shares/handbook/passwords.txt
          content: "Forgotten your password? Whoever runs the nightly uploads can reset it.\n"
      - recipe: domain-share
        vars: { share: refunds, users: ecastillo }
      - recipe: file
        vars:
          file: /srv/shares/refunds/upload.sh
          content: "#!/bin/sh\n# Sends the night's refunds to head office.\nLOGIN=vtorres\nPASSWORD=nutmeg-walnut-5197\ncurl -u \"$LOGIN:$PASSWORD\" -T refunds.csv ftp://head-office/\n"
    misconfigurations:
      - id: domain-share-script
        description: A share that a domain user can open holds a script with another's password.

attacker:
  entry: assumed-breach
  resources: { cpus: 1, memory_mb: 512 }
  interfaces: [{ network: office, ip: 10.50.10.50 }]

active_directory:
  forest: quayside.example
  domains:
    - name: quayside.example
      netbios: QUAYSIDE
      dc: dc
      users:
        - name: svc-reports
          password: tundra-quill-5521
          groups: [Service Accounts]
          spns: [HTTP/reports.quayside.example]
        - name: ecastillo
          password: monkey
        - name: vtorres
          password: nutmeg-walnut-5197
        - name: hzhang
          password: aspen-cobalt-6452
      acls:
        - { principal: Service Accounts, target: Print Operators, right: AddMember }
        - { principal: vtorres, target: hzhang, right: ForceChangePassword }
