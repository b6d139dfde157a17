"""Runs one PySyncObj node, and prints its term and role whenever they change."""

import argparse
import json

from pysyncobj import SyncObj, SyncObjConf

ROLES = ("follower", "candidate", "leader")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--listen", required=True)
    parser.add_argument("--advertise", required=True)
    parser.add_argument("--peers", required=True)
    parser.add_argument("--timeout-ms", type=float, required=True)
    args = parser.parse_args()

    timeout = args.timeout_ms / 1000
    settings = SyncObjConf(
        autoTick=False,
        bindAddress=args.listen,
        journalFile="journal",
        raftMinTimeout=timeout,
        raftMaxTimeout=timeout * 2,
        appendEntriesPeriod=timeout / 4,
        connectionRetryTime=timeout / 2,
        connectionTimeout=timeout * 5,
        leaderFallbackTimeout=timeout * 5,
    )
    peers = [peer for peer in args.peers.split(",") if peer]
    node = SyncObj(args.advertise, peers, settings)

    # The status is read without a lock, so it is only consistent between ticks.
    reported = None
    while True:
        node.doTick(0.01)
        status = node.getStatus()
        current = {"term": status["raft_term"], "role": ROLES[status["state"]]}
        if current != reported:
            print(json.dumps(current), flush=True)
            reported = current


if __name__ == "__main__":
    main()
