name: nats
description: The metadata leader of NATS JetStream, with the nats-server on PATH.
install: "`apt-get install nats-server`"
path: [/usr/sbin]
nodes: 3

# Its election timeout is several seconds and has no setting.
recovery_bound: 60s
heartbeat: 1s
jobs_per_cpu: 8

ports: { route: proxied, client: direct }
files:
  nats.conf: |
    server_name: {{ node.name }}
    listen: {{ node.listen.client }}
    jetstream { store_dir: "store" }
    cluster {
      name: usurp
      listen: {{ node.listen.route }}
      # Servers gossip this address, and without it they find their way round the proxies.
      advertise: "{{ node.dial.route }}"
      routes: [{% for p in peers %}"nats://{{ p.dial.route }}", {% endfor %}]
    }
command: [nats-server, --debug, --config, nats.conf]

# No line about leading has the term, so it carries over from the node's request for votes.
observe:
  - log: '- _meta_\] Sending out voteRequest \{term:(?<term>\d+)'
    role: candidate
  - log: '- _meta_\] Switching to (?<role>leader|follower)'
  - log: '- _meta_\] AppendEntry updating leader'
    role: follower
