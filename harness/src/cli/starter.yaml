# How usurp starts one node of your system and sees who leads.
# As it stands this runs usurp's own Raft node, so `usurp doctor` works now. Change it step by step.
# For help from your editor, save the output of `usurp schema target` and point the editor at it.

name: my-system
nodes: 3

# The longest that the cluster may go without a leader when it could have one.
# Allow for a restarted node's boot time.
recovery_bound: 5s

# Values for the templates below. `--set timeout_ms=500` overrides one.
params:
  timeout_ms: 300

# usurp picks the numbers. Traffic between nodes must use a `proxied` port: that is what gets cut.
ports:
  peer: proxied
  client: direct

# 1. Your program. It must stay in the foreground. No shell reads this list.
#    A node binds its `listen` addresses, and reaches the others (and advertises itself) at `dial`.
#    Addresses are host:port, and have `.host` and `.port`. `node.dir` outlives restarts.
#    `{{ target_dir }}` is this file's folder.
command:
  - "{{ usurp }}"
  - node
  - raft
  - --name={{ node.name }}
  - --dir={{ node.dir }}
  - --listen={{ node.listen.peer }}
  - --client={{ node.listen.client }}
  - --peers={% for p in peers %}{{ p.name }}={{ p.dial.peer }},{% endfor %}
  - --election-timeout={{ params.timeout_ms }}ms-{{ params.timeout_ms * 2 }}ms

# env:
#   PYTHONUNBUFFERED: "1"
# files:                      # written into node.dir once
#   node.conf: |
#     id = {{ node.index }}

# 2. How to see a node's term and role. One is enough.
observe:
  # Lines like {"term":3,"role":"leader"} on standard output, flushed at once.
  - json-lines
  # Or a pattern for lines that it already logs:
  # - log: 'became (?<role>\w+) at term (?<term>\d+)'
  # Or a status page, if it gives term and role from one atomic read:
  # - poll: { http: "http://{{ node.listen.client }}/status" }
  #   json: { role: /state, term: /term }

# Your system's words for leader, follower and candidate.
# roles: { primary: leader, secondary: follower }

# 3. Further checks, if your nodes report a term or vote only once it is on disk.
# checks: [terms-never-fall, one-vote-per-term]
