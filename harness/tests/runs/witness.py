"""One of two nodes that exchange numbered datagrams and keep a TCP connection open.

Once both work, the first leads. A node that sees the sign it was told to look for is a candidate
for a moment, which a workload can wait for.
"""

import json
import socket
import sys
import threading
import time
from collections.abc import Callable, Iterator

Address = tuple[str, int]


def address(text: str) -> Address:
    host, port = text.split(":")
    return host, int(port)


def over_udp(own: Address, peer: Address) -> Iterator[str]:
    udp = socket.socket(type=socket.SOCK_DGRAM)
    udp.bind(own)
    udp.setblocking(False)
    heard: set[int] = set()
    for sent in range(1, sys.maxsize):
        time.sleep(0.01)
        while True:
            try:
                number, echo = map(int, udp.recv(64).split())
            except BlockingIOError:
                break
            newest = max(heard, default=number - 1)
            if number in heard:
                yield "twice"
            elif number != newest + 1:
                yield "gap" if number > newest else "late"
            elif echo:
                yield "unheard" if sent - echo > 100 else "heard"
            heard.add(number)
        udp.sendto(f"{sent} {max(heard, default=0)}".encode(), peer)


def over_tcp(own: Address, peer: Address) -> Iterator[str]:
    with socket.create_server(own):
        while True:
            try:
                with socket.create_connection(peer) as connection:
                    yield "connected"
                    connection.recv(1)
            except ConnectionResetError:
                yield "reset"
            except ConnectionRefusedError:
                yield "refused" if "connected" in seen else "early"
                time.sleep(0.01)


def watch(signs: Callable[[Address, Address], Iterator[str]]) -> None:
    for sign in signs(address(own), address(peer)):
        with lock:
            if sign in seen:
                continue
            seen.add(sign)
            if sign == wanted:
                print(json.dumps({"term": 1, "role": "candidate"}), flush=True)
            if {"heard", "connected"} <= seen:
                print(json.dumps({"term": 1, "role": role}), flush=True)


role, wanted, own, peer = sys.argv[1:]
seen: set[str] = set()
lock = threading.Lock()
threading.Thread(target=watch, args=[over_tcp]).start()
watch(over_udp)
