name: lease
description: The reference consensus leasing cluster, with a master, a singleton service and optional planted bugs.
nodes: 5
recovery_bound: 3s
jobs_per_cpu: 5
heartbeat: "{{ params.lease | ms * 200 }}us"
params:
  lease: { default: 400ms, description: How long a lease lasts. }
  drift: { default: 5%, description: How far the clock workload skews clocks. The nodes allow for 5%. }
  start_times: { default: "", description: "Start times in seconds since 1970 to use in place of the real ones, such as n3=1,n2=2." }
  fsync: { default: false, description: Wait for the disk after every write. }
  bug:
    default: none
    description: The defect to plant.
    choices: [none, unknown-approves, shared-shutdown, no-expiry-check]
ports: { server: proxied, manager: proxied, status: direct }
addressing: per-link
clock: { drift: "{{ params.drift }}" }
processes:
  manager:
    optional: true
    command:
      - "{{ usurp }}"
      - node
      - lease-manager
      - &name --name={{ node.name }}
      - &dir --dir={{ node.dir }}
      - &server --server={{ node.listen.server }}
      - &manager --manager={{ node.listen.manager }}
      - &servers --servers={% for p in peers %}{{ p.name }}={{ p.dial.server }},{% endfor %}
      - &lease --lease={{ params.lease }}
      - &fsync --fsync={{ params.fsync }}
      - &bug --bug={{ params.bug }}
  server:
    command:
      - "{{ usurp }}"
      - node
      - lease-server
      - *name
      - *dir
      - *server
      - *manager
      - *servers
      - *lease
      - *fsync
      - *bug
      - --managers={% for p in peers %}{{ p.name }}={{ p.dial.manager }},{% endfor %}
      - --status={{ node.listen.status }}
      - --start-times={{ params.start_times }}
observe:
  - json-lines
  - poll: &status { tcp: "{{ node.listen.status }}", send: "{}\n", until: '\n' }
    process: server
    json: { term: /term, role: /role }
  - poll: *status
    process: server
    group: singleton
    json: { term: /singleton/term, role: /singleton/role }
quorum: half
recovery_groups: [singleton]
checks: [exclusive-leadership]
