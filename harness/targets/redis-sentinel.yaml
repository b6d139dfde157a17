name: redis-sentinel
description: Redis with a Sentinel beside each server. With --clients it loses acknowledged writes.
install: "`apt-get install redis-server`"
nodes: 3
params:
  server: { default: redis-server, description: The program; valkey-server works too. }
  # Much less, and a healthy new master is taken for dead while its Sentinels wait a second to reconnect.
  down_after: { default: 1500, description: In milliseconds; how long a master may be silent. Sentinel's own default is 30000. }

# A Sentinel that was stopped for over two seconds suspects nobody for the next thirty ("TILT").
recovery_bound: "{{ 50000 + params.down_after * 20 }}ms"
heartbeat: "{{ [params.down_after, 1000] | min }}ms"
jobs_per_cpu: 8

# Sentinel goes by the wall clock. With libfaketime, jemalloc hangs as it starts.
clock: { monotonic: false, preload: [libc.so.6] }

ports: { data: proxied, sentinel: proxied }
files:
  redis.conf: |
    bind {{ node.listen.data.host }}
    port {{ node.listen.data.port }}
    protected-mode no
    appendonly yes
    repl-diskless-sync-delay 0
    replica-announce-ip {{ node.dial.data.host }}
    replica-announce-port {{ node.dial.data.port }}
    {% if node.index > 1 %}replicaof {{ nodes[0].dial.data.host }} {{ nodes[0].dial.data.port }}{% endif %}
  # The peers are listed as Sentinel itself would save them, so a fault cannot come before it has found them.
  sentinel.conf: |
    bind {{ node.listen.sentinel.host }}
    port {{ node.listen.sentinel.port }}
    sentinel myid {{ "%040d" | format(node.index) }}
    sentinel announce-ip {{ node.dial.sentinel.host }}
    sentinel announce-port {{ node.dial.sentinel.port }}
    sentinel monitor main {{ nodes[0].dial.data.host }} {{ nodes[0].dial.data.port }} {{ node_count // 2 + 1 }}
    sentinel down-after-milliseconds main {{ params.down_after }}
    sentinel failover-timeout main {{ params.down_after * 4 }}
    {% for n in nodes[1:] -%}
    sentinel known-replica main {{ n.dial.data.host }} {{ n.dial.data.port }}
    {% endfor %}{% for p in peers -%}
    sentinel known-sentinel main {{ p.dial.sentinel.host }} {{ p.dial.sentinel.port }} {{ "%040d" | format(p.index) }}
    {% endfor %}
processes:
  redis:
    command: ["{{ params.server }}", "{{ node.dir }}/redis.conf"]
  sentinel:
    optional: true
    command: ["{{ params.server }}", "{{ node.dir }}/sentinel.conf", --sentinel]

# The leader is the master that the Sentinels name, known by its port, and the term is the epoch of
# that choice. During a failover the answer pairs the new epoch with the old master, so it counts
# only while its flags are plain.
id: "{{ node.dial.data.port }}"
observe:
  - poll: { tcp: "{{ node.listen.sentinel }}", send: "SENTINEL MASTER main\r\n", until: '(?s)parallel-syncs.*\r\n$' }
    process: sentinel
    pattern: '(?s)\nport\s+\S+\s+(?<leader>\d+)\s.*\nflags\s+\S+\s+master\r.*\nconfig-epoch\s+\S+\s+(?<term>\d+)'
  - log: 'Sentinel ID is (?<id>\w+)'
  - log: '\+vote-for-leader (?<vote>\w+) (?<term>\d+)'
    group: failover
checks: [one-vote-per-term]

# Even a read is a script that writes, so that a replica refuses it and only masters answer.
clients:
  every: 40ms
  read:
    request:
      tcp: &data "{{ node.listen.data }}"
      send: "EVAL \"redis.call('del', 'none') return redis.call('get', KEYS[1])\" 1 {{ key }}\r\n"
      until: &reply '^(\$-1|\$\d+\r\n.*|[-+:].*)\r\n'
    pattern: '^\$\d+\r\n(?<value>\d+)'
    unwritten: '^\$-1'
    failed: &refusal '^-(READONLY|LOADING)'
  write:
    request: { tcp: *data, send: "SET {{ key }} {{ value }}\r\n", until: *reply }
    ok: '^\+OK'
    failed: *refusal
