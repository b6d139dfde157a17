description: Cut the network into sides that cannot talk, then heal it.
scenarios:
  - name: isolate-leader
    weight: 4
    steps:
      - isolate: leader
      - await: recovery
      - heal: all
      - await: recovery

  - name: leader-in-minority
    weight: 3
    steps:
      - cut: { count: minority, with: leader }
      - await: recovery
      - heal: all
      - await: recovery

  # Both sides get time to elect, which is how a quorum that is too small shows.
  - name: random-halves
    weight: 2
    steps:
      - cut: half
      - await: recovery
      - hold: 1-2 elections
      - await: recovery
      - heal: all
      - await: recovery

  - name: no-majority
    steps:
      - shape: no-majority
      - await: step-down
        within: 3 elections
      - hold: 0-2 elections
      - heal: all
      - await: recovery
