name: zookeeper
description: Apache ZooKeeper, with the java on PATH.
install: "`apt-get install zookeeper`, or unpack a release and `--set 'classpath=/its/folder/lib/*'`"
nodes: 3
params:
  classpath:
    default: /usr/share/java/zookeeper.jar:/usr/share/java/slf4j-simple.jar
    description: The server's jars, and a logger that prints INFO lines.
  tick: { default: 100, description: "In milliseconds; a follower gives up on its leader after five. ZooKeeper's sample has 2000." }

# A JVM takes seconds to start, and an election that goes wrong costs `initLimit` ticks.
recovery_bound: "{{ 20000 + params.tick * 100 }}ms"
startup_timeout: "{{ 40000 + params.tick * 100 }}ms"
heartbeat: "{{ params.tick }}ms"
jobs_per_cpu: 1

# A server dials back to the address in a peer's greeting, which no proxy can stand in for.
network: packet
ports: { quorum: proxied, election: proxied, client: direct }
files:
  data/myid: "{{ node.index }}"
  zoo.cfg: |
    tickTime={{ params.tick }}
    initLimit=20
    syncLimit=5
    dataDir=data
    clientPortAddress={{ node.listen.client.host }}
    clientPort={{ node.listen.client.port }}
    admin.enableServer=false
    {% for n in nodes -%}
    server.{{ n.index }}={{ n.dial.quorum }}:{{ n.dial.election.port }}
    {% endfor %}
command:
  - java
  - -Xmx64m
  - -XX:+UseSerialGC
  - -XX:TieredStopAtLevel=1
  - -XX:-UsePerfData
  - -Djava.net.preferIPv4Stack=true
  - -Dzookeeper.preAllocSize=1024
  - -Dzookeeper.cnxTimeout={{ params.tick * 5 }}
  - -Dzookeeper.fastleader.maxNotificationInterval={{ params.tick * 5 }}
  - -cp
  - "{{ params.classpath }}"
  - org.apache.zookeeper.server.quorum.QuorumPeerMain
  - zoo.cfg

# The term is the epoch: the upper half of a zxid. A server says "leading" before it has a quorum or
# an epoch, so only the first line here is a claim to lead.
roles: { looking: candidate, following: follower }
observe:
  - log: 'Have quorum of supporters.* zxid: (?<term>0x[0-9a-f]+)'
    role: leader
    term_shift: 32
  - log: 'Peer state changed: (?<role>looking|following)'
