name: etcd-lock
description: Replicas that take turns through a lock in etcd, with or without a fencing token.
install: "`apt-get install etcd-server python3`"
nodes: 2
params:
  fenced: false

quorum: any
terms: none
checks: [no-stale-act]
recovery_bound: 10s
heartbeat: 50ms

services:
  etcd:
    ports: { client: proxied, peer: direct }
    command:
      - etcd
      - --data-dir=data
      # A short election timeout is what lets a lease be as short as a second.
      - --election-timeout=100
      - --heartbeat-interval=10
      - --listen-client-urls=http://{{ node.listen.client }}
      - --advertise-client-urls=http://{{ node.listen.client }}
      - --listen-peer-urls=http://{{ node.listen.peer }}
      - --initial-advertise-peer-urls=http://{{ node.listen.peer }}
      - --initial-cluster=default=http://{{ node.listen.peer }}
    ready: { http: "http://{{ node.listen.client }}/health" }

# The worker makes a new connection for each request.
addressing: per-link
command:
  - python3
  - "{{ target_dir }}/worker.py"
  - --name={{ node.name }}
  - --etcd={{ services.etcd.dial.client }}
  - --sink={{ sink }}
  - "{% if params.fenced %}--fenced{% endif %}"
# Like a Kubernetes controller, it exits when it loses the lock.
exits_on_purpose: [75]
observe:
  - json-lines
