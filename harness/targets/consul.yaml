name: consul
description: HashiCorp Consul's servers, with the consul on PATH.
install: "`micromamba create -p ./consul -c conda-forge consul`, or a release from consul.io, and put it on PATH"
nodes: 3
params:
  raft_multiplier: { default: 1, description: "Raft's timeouts in seconds, from 1 to 10. Consul's own default is 5." }

# A follower notices a loss after one to three timeouts, and each split vote costs one or two more.
recovery_bound: "{{ 15 + params.raft_multiplier * 15 }}s"
heartbeat: "{{ params.raft_multiplier * 200 }}ms"
jobs_per_cpu: 4

# Its gossip is UDP.
network: packet
ports: { server: proxied, gossip: proxied, http: direct }
files:
  consul.hcl: |
    server = true
    bootstrap_expect = {{ node_count }}
    node_name = "{{ node.name }}"
    data_dir = "data"
    bind_addr = "{{ node.listen.server.host }}"
    client_addr = "{{ node.listen.http.host }}"
    ports {
      server = {{ node.listen.server.port }}
      serf_lan = {{ node.listen.gossip.port }}
      http = {{ node.listen.http.port }}
      serf_wan = -1
      dns = -1
    }
    retry_join = [{% for p in peers %}"{{ p.dial.gossip }}", {% endfor %}]
    retry_interval = "200ms"
    disable_update_check = true
    performance { raft_multiplier = {{ params.raft_multiplier }} }
    # Otherwise a lost server is voted out, and a majority is no longer one of all the nodes.
    autopilot { cleanup_dead_servers = false }
command: [consul, agent, -config-file=consul.hcl]

# Only a candidate's line has the term, and it carries over to the win. The poll is for followers
# alone: it reads the state and the term at different moments, which is no proof of who led when.
observe:
  - log: 'raft: entering (?<role>candidate) state: .* term=(?<term>\d+)'
  - log: 'raft: entering (?<role>leader|follower) state'
  - poll: { http: "http://{{ node.listen.http }}/v1/agent/self" }
    every: 500ms
    pattern: '"state":"(?<role>Follower)","term":"(?<term>\d+)"'

# Its compare-and-set goes by an index, not by the value, so it is left out.
clients:
  every: 40ms
  read:
    request: { http: "http://{{ node.listen.http }}/v1/kv/{{ key }}?consistent&raw" }
    pattern: '^(?<value>\d+)$'
    unwritten: '^$'
  write:
    request: { http: "http://{{ node.listen.http }}/v1/kv/{{ key }}", method: PUT, send: "{{ value }}" }
    ok: '^true\s*$'
