description: Take away the store that holds the lease.
scenarios:
  - name: cut-leader-from-store
    weight: 3
    needs: [services]
    steps:
      - cut: leader
        peers: services
      - await: recovery
      - heal: all
      - await: recovery

  - name: pause-store
    needs: [services]
    steps:
      - pause: services
      - await: step-down
        within: 3 elections
      - hold: 0-1 elections
      - resume: services
      - await: recovery

  - name: restart-store
    needs: [services]
    steps:
      - kill: services
      - hold: 0-2 elections
      - restart: services
      - await: recovery
