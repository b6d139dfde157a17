"""A service whose replicas take turns through a lock in etcd.

The holder makes sure of its lock, works for a moment, and writes the result. If it is paused in
between, it writes after its successor has. Only a fencing token makes that harmless.
"""

import argparse
import base64
import http.client
import json
import sys
import time
from typing import Any

LOCK = base64.b64encode(b"lock").decode()
LOST_THE_LOCK = 75


def etcd(address: str, path: str, request: dict[str, Any]) -> dict[str, Any]:
    """Returns etcd's answer, or an empty one if it gave none."""
    connection = http.client.HTTPConnection(address, timeout=0.5)
    try:
        connection.request("POST", f"/v3/{path}", json.dumps(request))
        answer: dict[str, Any] = json.load(connection.getresponse())
        return answer
    except (OSError, ValueError, http.client.HTTPException):
        return {}
    finally:
        connection.close()


def renew(address: str, lease: str) -> bool:
    return "TTL" in etcd(address, "lease/keepalive", {"ID": lease}).get("result", {})


def acquire(address: str) -> tuple[str, int]:
    """Waits for the lock. Returns its lease, and its revision, which only ever rises."""
    while True:
        lease = etcd(address, "lease/grant", {"TTL": 1}).get("ID")
        while lease and renew(address, lease):
            if_free = {"key": LOCK, "target": "CREATE", "createRevision": 0}
            take = {"requestPut": {"key": LOCK, "lease": lease}}
            answer = etcd(address, "kv/txn", {"compare": [if_free], "success": [take]})
            if answer.get("succeeded"):
                return lease, int(answer["header"]["revision"])
            if "header" not in answer:
                break  # We may hold the lock without knowing: let this lease run out.
            time.sleep(0.1)
        time.sleep(0.1)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    for option in ("--name", "--etcd", "--sink"):
        parser.add_argument(option, required=True)
    parser.add_argument("--fenced", action="store_true")
    args = parser.parse_args()

    print(json.dumps({"role": "follower"}), flush=True)
    lease, revision = acquire(args.etcd)
    print(json.dumps({"role": "leader"}), flush=True)

    act = {"node": args.name, "token": revision} if args.fenced else {"node": args.name}
    with open(args.sink, "a") as sink:
        while renew(args.etcd, lease):
            time.sleep(0.05)  # The work.
            sink.write(json.dumps(act) + "\n")
            sink.flush()
    sys.exit(LOST_THE_LOCK)


if __name__ == "__main__":
    main()
