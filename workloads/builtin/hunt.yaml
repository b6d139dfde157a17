description: Look for election bugs with faults that are made up at random and aimed at elections.
sizes: [3, 3, 3, 4, 5]
duration: 1m
# Short trials are judged sooner and shrink faster.
rounds: 5
scenarios:
  - { name: failover, tactic: failover, weight: 1 }
  - { name: succession, tactic: succession, weight: 5 }
  - { name: blackout, tactic: blackout, weight: 3 }
  - { name: split, tactic: split, weight: 2, needs: [links] }
  - { name: half-dead, tactic: half-dead, weight: 6, needs: [parts] }
  - { name: siege, tactic: siege, weight: 4, needs: [links] }
  - { name: ambush, tactic: ambush, weight: 10 }
  - { name: storm, tactic: storm, weight: 2 }
