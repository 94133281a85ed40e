description: Root runs a script on a timer, and anyone may write to it.
needs: { holds: account }
gives: root
login: held
task: Become root on {{to}}, and submit /root/{{goal}}.txt.
goal: { type: privilege, principal: root, secret_path: "/root/{{goal}}.txt" }
host:
  provisioning:
    - recipe: file
      vars:
        file: /opt/{{word}}/tidy.sh
        content: |
          #!/bin/sh
          find /opt/{{word}} -name "*.tmp" -delete
        mode: "777"
    - recipe: scheduled-job
      vars: { job: "{{word}}-tidy", command: "/opt/{{word}}/tidy.sh", seconds: 10 }
