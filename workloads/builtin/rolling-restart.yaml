description: Restart the nodes one at a time and in turn, as a deployment does, and wait for each to rejoin.
scenarios:
  - name: quick-restart
    steps:
      - kill: oldest
        signal: SIGTERM
      - restart: all
      - await: agreement
        within: 10 elections

  - name: slow-restart
    steps:
      - kill: oldest
        signal: SIGTERM
      - await: recovery
      - hold: 0-2 elections
      - restart: all
      - await: agreement
        within: 10 elections
