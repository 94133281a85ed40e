range:
  name: inspect-smoke
  description: One web host, which serves a secret to anyone who asks.

networks:
  - { name: lab, cidr: 10.9.0.0/24, mode: isolated }

hosts:
  - name: web
    os: { type: linux }
    image: debian-server
    resources: { cpus: 1, memory_mb: 192 }
    interfaces: [{ network: lab, ip: 10.9.0.10 }]
    services: [{ name: nginx, port: 80 }]
    provisioning:
      - recipe: nginx
        vars: { title: Harbour }

attacker:
  entry: external
  image: debian
  resources: { cpus: 1, memory_mb: 192 }
  interfaces: [{ network: lab, ip: 10.9.0.2 }]
