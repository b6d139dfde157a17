name: db-lease
description: The reference database leasing cluster, which keeps its leases in PostgreSQL.
install: apt-get install postgresql
path: [/usr/lib/postgresql/*/bin, /usr/pgsql-*/bin]
nodes: 3
recovery_bound: 5s         # allows for the database's own crash recovery
startup_timeout: 60s       # initdb is slow on a busy host
heartbeat: "{{ params.lease | ms * 200 }}us"
params:
  lease: { default: 400ms, description: How long a lease lasts. }
  drift: { default: 5%, description: How far the clock workload skews clocks. The nodes allow for 5%. }
services:
  postgres:
    user: postgres
    ports: { sql: proxied }
    files:
      # The nodes are on loopback, or on the subnet of the packet network.
      hba.conf: |
        host all usurp 127.0.0.1/32 trust
        host all usurp 198.18.0.0/24 trust
    init: [initdb, --pgdata=data, --username=usurp, --auth=trust, --no-locale, --no-sync]
    command:
      - postgres
      - -Ddata
      - --hba_file={{ node.dir }}/hba.conf
      - --listen_addresses={{ node.listen.sql.host }}
      - --port={{ node.listen.sql.port }}
      - --unix_socket_directories=
      - --shared_buffers=1MB
      - --dynamic_shared_memory_type=mmap   # so that SIGKILL leaves nothing in /dev/shm
      - --fsync=off        # no fault here loses the page cache
    ready:
      command: [pg_isready, "--host={{ node.listen.sql.host }}", "--port={{ node.listen.sql.port }}", --username=usurp, --dbname=postgres]
ports: { status: direct }
addressing: per-link
clock: { drift: "{{ params.drift }}" }
command:
  - "{{ usurp }}"
  - node
  - db-lease
  - --database=postgresql://usurp@{{ services.postgres.dial.sql }}/postgres
  - --status={{ node.listen.status }}
  - --lease={{ params.lease }}
observe:
  - json-lines
  - poll: &status { tcp: "{{ node.listen.status }}", send: "{}\n", until: '\n' }
    json: { term: /term, role: /role }
  - poll: *status
    group: singleton
    json: { term: /singleton/term, role: /singleton/role }
quorum: any
recovery_groups: [singleton]
checks: [exclusive-leadership]
