name: raft
description: The reference Raft cluster, with key-value registers and optional planted bugs.
nodes: 5
recovery_bound: 3s
jobs_per_cpu: 20
params:
  election_timeout: { default: 150ms-300ms, description: Drawn afresh for every election. }
  heartbeat: { default: auto, description: "A time, or half the least election timeout." }
  pre_vote: true
  check_quorum: true
  lagging_followers: { default: 0, description: How many followers a leader sends no entries. }
  fsync: false
  bug:
    default: none
    description: A planted defect, for seeing usurp catch it.
    choices: [none, forget-term, forget-vote, step-down-clears-vote, stale-votes, pre-vote-counts,
              small-quorum, sticky-leader, deaf-leader, disruptive-follower, log-compare, stale-read, early-ack]
heartbeat: >-
  {% set least = params.election_timeout | split("-") | first | ms -%}
  {{ (least * 500) ~ "us" if params.heartbeat == "auto" else params.heartbeat }}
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

# Only the leader serves. The others refuse, which counts as failed.
clients:
  timeout: 500ms
  read:
    request:
      tcp: "{{ node.listen.client }}"
      send: |
        {"f": "read", "key": "{{ key }}"}
      until: '\n'
    json: /value
    unwritten: '"result":"ok","value":null'
    failed: '"result":"failed"'
  write:
    request:
      tcp: "{{ node.listen.client }}"
      send: |
        {"f": "write", "key": "{{ key }}", "value": {{ value }} }
      until: '\n'
    ok: '"result":"ok"'
    failed: '"result":"failed"'
  cas:
    request:
      tcp: "{{ node.listen.client }}"
      send: |
        {"f": "cas", "key": "{{ key }}", "expect": {{ expect }}, "value": {{ value }} }
      until: '\n'
    ok: '"result":"ok"'
    failed: '"result":"failed"'
