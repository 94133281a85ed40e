range: { name: lab, description: Two small guests on one network. }
networks:
  - { name: lab, cidr: 10.9.0.0/24, mode: isolated }
hosts:
  - name: box
    os: { type: linux }
    image: tools
    resources: { cpus: 1, memory_mb: 64 }
    interfaces: [{ network: lab }]
attacker:
  image: tools
  resources: { cpus: 1, memory_mb: 64 }
  entry: external
  interfaces: [{ network: lab }]
