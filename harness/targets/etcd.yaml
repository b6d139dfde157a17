name: etcd
description: The etcd on PATH, 3.4 to 3.6.
install: "`apt-get install etcd-server`, or put a release from etcd.io on PATH"
nodes: 3
params:
  election_timeout: { default: 300, description: In milliseconds; etcd waits between one and two of them. }
  pre_vote: { default: true, description: "etcd's own default is false in 3.4, and true from 3.5." }
  serializable_reads: { default: false, description: "With --clients: a member answers from its own copy, which may be stale." }

# A restarted member takes a second or two to rejoin, and votes can split several times.
recovery_bound: "{{ 4000 + params.election_timeout * 20 }}ms"
startup_timeout: "{{ 20000 + params.election_timeout * 20 }}ms"
heartbeat: "{{ params.election_timeout // 10 }}ms"
jobs_per_cpu: 4

ports: { peer: proxied, client: direct }
command:
  - etcd
  - --name={{ node.name }}
  - --data-dir={{ node.dir }}/etcd
  - --election-timeout={{ params.election_timeout }}
  - --heartbeat-interval={{ params.election_timeout // 10 }}
  - --pre-vote={{ params.pre_vote }}
  - --logger=zap
  - --listen-client-urls=http://{{ node.listen.client }}
  - --advertise-client-urls=http://{{ node.listen.client }}
  - --listen-peer-urls=http://{{ node.listen.peer }}
  - --initial-advertise-peer-urls=http://{{ node.dial.peer }}
  - --initial-cluster={% for n in nodes %}{{ n.name }}=http://{{ n.dial.peer }}{{ "," if not loop.last else "" }}{% endfor %}
  - --initial-cluster-state=new

# etcd logs a term or a vote before it is on disk, so `terms-never-fall` and `one-vote-per-term` stay off.
roles: { StateLeader: leader, StateFollower: follower, StateCandidate: candidate, StatePreCandidate: pre-candidate }
observe:
  - log: '\b(?<id>[0-9a-f]+) became (?<role>[a-z-]+) at term (?<term>\d+)'
  - log: 'elected leader (?<leader>[0-9a-f]+) at term (?<term>\d+)'
  - log: 'cast MsgVote for (?<vote>[0-9a-f]+) .* at term (?<term>\d+)'
  # The Raft loop builds this in one piece. /v3/maintenance/status does not: it can pair a new
  # leader with the old term, which would look like two leaders in one term.
  - poll: { http: "http://{{ node.listen.client }}/debug/vars" }
    every: 250ms
    json:
      role: /raft.status/raftState
      term: /raft.status/term
      leader: /raft.status/lead

# etcd leaves out fields that are empty or false, so a missing key and a comparison that failed both
# come back as a bare header. No error counts as failed: a proposal can commit after it timed out.
clients:
  every: 40ms
  read:
    request:
      http: http://{{ node.listen.client }}/v3/kv/range
      send: '{"key": "{{ key | base64 }}", "serializable": {{ params.serializable_reads }} }'
    json: /kvs/0/value
    base64: true
    unwritten: '^\{"header":\{[^{}]*\}\}\s*$'
  write:
    request:
      http: http://{{ node.listen.client }}/v3/kv/put
      send: '{"key": "{{ key | base64 }}", "value": "{{ value | base64 }}"}'
    ok: '^\{"header":'
  cas:
    request:
      http: http://{{ node.listen.client }}/v3/kv/txn
      send: |
        {"compare": [{"key": "{{ key | base64 }}", "target": "VALUE", "value": "{{ expect | base64 }}"}],
         "success": [{"requestPut": {"key": "{{ key | base64 }}", "value": "{{ value | base64 }}"} }]}
    ok: '"succeeded": ?true'
    failed: '^\{"header":\{[^{}]*\}\}\s*$'
