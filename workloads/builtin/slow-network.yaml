description: Delay, jitter, throttle and reset the links, with and without an election going on.
scenarios:
  - name: slow-leader
    weight: 2
    steps:
      - slow: leader
        delay: 0.5-2 elections
      - hold: 2-4 elections
      - heal: all
      - await: recovery

  - name: election-with-delay
    weight: 2
    steps:
      - slow: all
        delay: 0.1 elections
      - isolate: leader
      - await: leader
        within: 6 elections
      - heal: all
      - await: recovery

  - name: election-with-jitter
    weight: 2
    steps:
      - slow: all
        delay: 0-0.6 elections
      - isolate: leader
      - await: leader
        within: 6 elections
      - heal: all
      - await: recovery

  - name: throttled-leader
    steps:
      - slow: leader
        bandwidth: 200B/s
      - hold: 2-4 elections
      - heal: all
      - await: recovery

  - name: reset-leader
    steps:
      - reset: leader
      - await: calm

  - name: reset-in-election
    steps:
      - pause: leader
      - await: candidate
        within: 3 elections
      - reset: all
      - await: recovery

  - name: election-with-loss
    weight: 2
    needs: [packets]
    steps:
      - slow: all
        loss: 10%
      - pause: leader
      - await: leader
        within: 6 elections
      - heal: all
      - await: recovery

  - name: election-out-of-order
    needs: [packets]
    steps:
      - slow: all
        duplicate: 25%
        reorder: 25%
      - pause: leader
      - await: leader
        within: 6 elections
      - heal: all
      - await: recovery
