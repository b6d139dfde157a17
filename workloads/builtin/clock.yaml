description: Skew nodes' clocks and make them jump, alone and under other faults. Needs libfaketime.
scenarios:
  - name: skew-some
    weight: 2
    needs: [skew]
    steps:
      - skew: minority
        rate: fast
        as: hasty
      - skew: { count: minority, without: hasty }
        rate: slow
      - hold: 2-4 elections
      - sync: all
      - await: recovery
      # Timers that were set meanwhile must still work.
      - pause: leader
      - await: recovery

  # The worst case for a lease: its holder thinks that less time has passed than the others do.
  - name: isolate-slow-leader
    weight: 4
    needs: [skew, links]
    steps:
      - skew: leader
        rate: slow
        as: old
      - skew: followers
        rate: fast
      - isolate: old
      - await: new-leader
      - await: step-down
        of: old
        within: 1 election
      - heal: all
      - sync: all
      - await: recovery

  - name: pause-slow-leader
    weight: 2
    needs: [skew]
    steps:
      - skew: leader
        rate: slow
        as: old
      - skew: followers
        rate: fast
      - pause: old
      - await: new-leader
      - resume: old
      - sync: all
      - await: recovery

  - name: jump-ahead
    weight: 2
    needs: [jumps-ahead]
    steps:
      - jump: { count: minority, with: leader }
        by: 1s-1h
      - hold: 1-2 elections
      - jump: follower
        by: 1s-1h
      - hold: 1-2 elections
      - sync: all
      - await: recovery

  - name: jump-back
    weight: 2
    needs: [jumps-back]
    steps:
      - jump: leader
        by: -1s-1h
      - hold: 1-2 elections
      - sync: all
      - await: recovery
      - pause: leader
      - await: recovery
