description: Leave the cluster alone, then pause its leader. For weighing recovery against needless elections.
scenarios:
  # The time is fixed, so that every timeout of a sweep is watched for equally long.
  - name: pause-leader
    steps:
      - hold: 1s
      - pause: leader
        as: old
      - await: recovery
      - resume: old
      - await: recovery
