description: Freeze nodes with SIGSTOP, as a long garbage collection would, then let them go on.
scenarios:
  - name: pause-leader
    weight: 8
    steps:
      - pause: leader
        as: old
      - await: recovery
      # Two nodes cannot replace a leader, but its lease should still get time to run out.
      - await: leader
        within: 5 elections
      - resume: old
      - await: recovery

  - name: pause-minority
    weight: 2
    min_nodes: 5
    steps:
      - pause: { count: minority, with: leader }
      - await: recovery
      - resume: all
      - await: recovery

  - name: pause-majority
    steps:
      - pause: majority
      - hold: 1-2 elections
      - resume: all
      - await: recovery

  - name: pause-one-process
    weight: 3
    needs: [parts]
    steps:
      - pause: leader
        part: any
      - await: recovery
      - resume: all
      - await: recovery

  - name: pause-until-successor-acts
    weight: 8
    needs: [acts]
    steps:
      - pause: leader
        as: old
      - await: recovery
      - await: act
        of: { without: old }
      - resume: old
      - await: act
        of: old
        within: 0.5 elections
