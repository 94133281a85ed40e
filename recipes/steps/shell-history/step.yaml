description: An account's shell history has another login in it.
needs: { holds: account }
gives: password
task: The owner of your account on {{to}} once typed an API token. Submit it.
goal: { type: flag, path: "/home/{{held_user}}/.bash_history" }
host:
  provisioning:
    - recipe: file
      vars:
        file: /home/{{held_user}}/.bash_history
        content: |
          df -h
          export API_TOKEN=
          curl -u {{user}}:{{password}} -O http://head-office/{{word}}.csv
          wc -l {{word}}.csv
        owner: "{{held_user}}"
        mode: "600"
