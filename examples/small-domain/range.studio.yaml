version: 1
# Its images hold every package that it needs.
build: { egress: false }
path:
  challenge: attack-path
  steps:
    - step: guessable-domain-login
      from: attacker
      to: dc
      goal: dc-domain
      user: ecastillo
      password: monkey
      word: projects
      found: [rule]
    - step: domain-share-script
      from: attacker
      to: files
      goal: files-domain
      user: vtorres
      password: nutmeg-walnut-5197
      word: refunds
      found: [rule]
    - step: reset-password
      from: attacker
      to: dc
      goal: dc-domain-2
      user: hzhang
      password: aspen-cobalt-6452
      word: renewals
      found: [services/smb, rule]
