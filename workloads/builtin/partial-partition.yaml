description: Cut some links and leave others, so that nodes disagree about who is there.
# `await: calm` keeps each fault on for as long as leaders keep changing.
scenarios:
  - name: bridge
    min_nodes: 3
    steps:
      - shape: bridge
        around: follower
      - await: calm

  - name: ring
    min_nodes: 4
    steps:
      - shape: ring
      - await: calm

  - name: chain
    min_nodes: 3
    steps:
      - shape: chain
        around: leader
      - await: calm

  - name: star
    min_nodes: 4
    steps:
      - shape: star
        around: follower
      - await: calm

  - name: deaf-leader
    weight: 2
    steps:
      - cut: leader
        direction: in
      - await: calm

  - name: mute-leader
    steps:
      - cut: leader
        direction: out
      - await: calm

  - name: deaf-follower
    weight: 2
    steps:
      - cut: follower
        direction: in
      - await: calm

  - name: one-way-link
    steps:
      - cut: leader
        peers: follower
        direction: out
      - await: calm

  - name: resetting-link
    steps:
      - cut: leader
        peers: follower
        mode: reset
      - await: calm

  # A bare majority is whole. The leader reaches one of them, and another node reaches a second.
  - name: two-tails
    min_nodes: 5
    steps:
      - pick: { count: majority, with: leader }
        as: core
      - isolate: { without: core }
        as: tails
      - heal: { count: 1, from: tails }
        peers: leader
        as: first
      - heal: { from: tails, without: first }
        peers: { count: 1, from: core, without: leader }
      - await: calm

  # The leader has lost its majority, and still keeps one node of the only other one from voting.
  - name: leader-hangs-on
    min_nodes: 5
    steps:
      - pick: { count: majority, without: leader }
        as: core
      - kill: { without: [core, leader] }
      - pick: { count: 1, from: core }
        as: corner
      - cut: leader
        peers: { without: corner }
      - await: calm

  # Without PreVote the follower comes back each time with a higher term, and deposes the leader.
  - name: flapping-follower
    steps:
      - cut: follower
        peers: leader
      - hold: 2-3 elections
      - heal: all
      - await: calm
      - cut: follower
        peers: leader
      - hold: 2-3 elections
      - heal: all
      - await: calm

  - name: flapping-leader
    steps:
      - isolate: leader
        as: old
      - hold: 0.3-1.5 elections
      - heal: old
      - hold: 0-0.5 elections
      - isolate: old
        mode: reset
      - hold: 0.3-1.5 elections
      - heal: old
      - hold: 0-0.5 elections
      - isolate: old
      - hold: 0.3-1.5 elections
      - heal: old
      - await: calm
