description: Figure 16 of the Raft paper. docs/performance.md has the options that complete its method.
nodes: 5
scenarios:
  # Every round starts at a random point of the heartbeat, as the paper's crashes do.
  - name: kill-leader
    steps:
      - kill: leader
      - await: recovery
      - restart: all
      # Time for the new leader's entries to reach the followers that are meant to have them.
      - await: agreement
      - hold: 50ms
