description: A copy of env was left setuid root.
needs: { holds: account }
gives: root
login: held
task: Become root on {{to}}, and submit /root/{{goal}}.txt.
goal: { type: privilege, principal: root, secret_path: "/root/{{goal}}.txt" }
host:
  provisioning:
    - recipe: setuid-program
      vars: { program: /usr/bin/env, file: "/usr/local/bin/{{word}}-env" }
