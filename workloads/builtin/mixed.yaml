description: Partitions, pauses and kills, one at a time and on top of each other.
include: [partition, pause, kill]
scenarios:
  - name: kill-leader-then-split
    weight: 3
    steps:
      - kill: leader
        as: old
      - cut: { count: half, without: old }
      - hold: 2-3 elections
      - heal: all
      - await: recovery

  - name: isolate-then-pause-successor
    weight: 3
    steps:
      - isolate: leader
      - await: recovery
      - pause: leader
      - heal: all
      - await: recovery

  - name: restart-in-isolation
    weight: 3
    steps:
      - isolate: leader
        as: old
      - kill: old
      - restart: old
      - await: recovery
