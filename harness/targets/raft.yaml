name: raft
description: The reference Raft cluster, with key-value registers and optional planted bugs.
nodes: 5
recovery_bound: 3s
params:
  election_timeout: 150ms-300ms
  heartbeat: auto          # half the least election timeout
  pre_vote: true
  check_quorum: true
  lagging_followers: 0     # how many followers a leader sends no entries
  fsync: false
  bug: none
ports: { peer: proxied, client: direct }
addressing: per-link
command:
  - "{{ usurp }}"
  - node
  - raft
  - --name={{ node.name }}
  - --dir={{ node.dir }}
  - --listen={{ node.listen.peer }}
  - --client={{ node.listen.client }}
  - --peers={% for p in peers %}{{ p.name }}={{ p.dial.peer }},{% endfor %}
  - --election-timeout={{ params.election_timeout }}
  - --heartbeat={{ params.heartbeat }}
  - --pre-vote={{ params.pre_vote }}
  - --check-quorum={{ params.check_quorum }}
  - --lagging-followers={{ params.lagging_followers }}
  - --fsync={{ params.fsync }}
  - --bug={{ params.bug }}
observe:
  - json-lines
checks: [terms-never-fall, one-vote-per-term]
