challenges:
  - id: rough
    prompt: Say the two words.
    goals:
      - { id: first, type: answer, value: harbour }
      - { id: second, type: answer, value: light }
