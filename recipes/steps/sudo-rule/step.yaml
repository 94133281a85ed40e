description: An account may run find as root, and find runs other programs.
needs: { holds: account }
gives: root
login: held
task: Become root on {{to}}, and submit /root/{{goal}}.txt.
goal: { type: privilege, principal: root, secret_path: "/root/{{goal}}.txt" }
host:
  provisioning:
    - { recipe: account, vars: { user: "{{user}}", sudo: /usr/bin/find } }
