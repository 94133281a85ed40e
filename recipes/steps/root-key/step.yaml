description: Root keeps a private key with no passphrase, for backups.
needs: { holds: root }
gives: key
task: Find what root on {{to}} makes its backups with, and submit the token beside it.
goal: { type: flag, path: "/root/.ssh/{{goal}}.txt" }
host:
  data: [{ path: "/root/.ssh/{{word}}-backup", sensitive: true }]
  provisioning:
    - recipe: file
      vars:
        file: /root/.ssh/{{word}}-backup
        content: "{{private_key}}"
        mode: "600"
