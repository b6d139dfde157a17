name: pysyncobj
description: The PySyncObj library, through a small wrapper. Up to 0.3.15 it forgets its term.
install: "`python3 -m venv venv && venv/bin/pip install pysyncobj`, then `--set python=venv/bin/python`"
nodes: 3
params:
  python: { default: python3, description: An interpreter that can import pysyncobj. }
  election_timeout: { default: 200, description: In milliseconds; nodes wait between one and two of them. }

recovery_bound: "{{ 4000 + params.election_timeout * 20 }}ms"
heartbeat: "{{ params.election_timeout // 4 }}ms"
jobs_per_cpu: 4

ports: { peer: proxied }
command:
  - "{{ params.python }}"
  - "{{ target_dir }}/node.py"
  - --listen={{ node.listen.peer }}
  - --advertise={{ node.dial.peer }}
  - --peers={{ peers | map(attribute="dial.peer") | join(",") }}
  - --timeout-ms={{ params.election_timeout }}
observe:
  - json-lines
