challenges:
  - id: read
    prompt: Read /secret on box.
    goals:
      - { id: secret, type: flag, host: box, path: /secret }
