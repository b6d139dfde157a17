description: End nodes with SIGKILL or SIGTERM, then start them again on the data they left.
scenarios:
  - name: kill-leader
    weight: 4
    steps:
      - kill: leader
      - await: recovery
      - restart: all
      - await: recovery

  - name: terminate-leader
    weight: 2
    steps:
      - kill: leader
        signal: SIGTERM
      - await: recovery
      - restart: all
      - await: recovery

  - name: kill-minority
    weight: 2
    steps:
      - kill: minority
      - await: recovery
      - restart: all
      - await: recovery

  - name: kill-majority
    weight: 2
    steps:
      - kill: majority
      - hold: 0-2 elections
      - restart: all
      - await: recovery

  - name: kill-all
    weight: 2
    steps:
      - kill: all
      - restart: all
      - await: recovery

  - name: kill-one-process
    weight: 3
    needs: [parts]
    steps:
      - kill: leader
        part: any
      - await: recovery
      - restart: all
      - await: recovery
