#!/usr/bin/env python3
"""Run one real Kafka broker in KRaft mode, on loopback, until it is stopped.

It fetches Kafka from Maven Central the first time. It makes a topic when that is first written to.
"""

import argparse
import os
import subprocess
from pathlib import Path
from typing import Any

ROOT = Path(__file__).resolve().parents[1]
JARS = ROOT / "build" / "java" / "kafka"
JAVA = [
    *("java", "-Xmx512m", "-XX:+UseSerialGC", "-XX:TieredStopAtLevel=1"),
    *("-Dorg.slf4j.simpleLogger.defaultLogLevel=warn", "-cp", f"{JARS}/*"),
]
CLUSTER_ID = "weirweirweirweirweirwQ"


def settings(options: argparse.Namespace) -> dict[str, str]:
    listeners = [f"PLAINTEXT://127.0.0.1:{options.port}", *options.listener]
    controller = f"127.0.0.1:{options.controller_port or options.port + 1}"
    protocols = ["CONTROLLER:PLAINTEXT", *(f"{x}:{x}" for x in ("PLAINTEXT", "SSL", "SASL_SSL"))]
    return {
        "process.roles": "broker,controller",
        "node.id": "1",
        "controller.quorum.voters": f"1@{controller}",
        "controller.listener.names": "CONTROLLER",
        "listeners": ",".join([*listeners, f"CONTROLLER://{controller}"]),
        "advertised.listeners": ",".join(listeners),
        "listener.security.protocol.map": ",".join(protocols),
        "log.dirs": str(options.folder / "data"),
        "num.partitions": "4",
        "offsets.topic.num.partitions": "1",
        "offsets.topic.replication.factor": "1",
        "transaction.state.log.num.partitions": "1",
        "transaction.state.log.replication.factor": "1",
        "transaction.state.log.min.isr": "1",
        "transaction.abort.timed.out.transaction.cleanup.interval.ms": "1000",
        "log.cleaner.backoff.ms": "1000",
        "log.cleaner.dedupe.buffer.size": "8388608",
        "group.initial.rebalance.delay.ms": "0",
        # After a kill, it may come back only when its old self is given up for dead.
        "broker.heartbeat.interval.ms": "500",
        "broker.session.timeout.ms": "6000",
    } | dict(each.split("=", 1) for each in options.set)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--port", type=int, default=9092)
    parser.add_argument("--controller-port", type=int, help="default: the next")
    parser.add_argument("--folder", type=Path, default=ROOT / "build" / "kafka", help="for data")
    more: dict[str, Any] = {"action": "append", "default": []}
    parser.add_argument("--listener", metavar="SSL://127.0.0.1:PORT", help="one more", **more)
    parser.add_argument("--scram", metavar="USER", help="as for Kafka's --add-scram", **more)
    parser.add_argument("--set", metavar="NAME=VALUE", help="any of Kafka's settings", **more)
    parser.add_argument("--optimise", action="store_true", help="start slower, and run faster")
    options = parser.parse_args()
    if not (JARS / "pom.xml").exists():
        subprocess.run([ROOT / "scripts" / "setup", "kafka"], check=True)
    options.folder.mkdir(parents=True, exist_ok=True)
    path = options.folder / "server.properties"
    path.write_text("".join(f"{name}={value}\n" for name, value in settings(options).items()))
    if not (options.folder / "data" / "meta.properties").exists():
        users = [word for user in options.scram for word in ("--add-scram", user)]
        tool = [*JAVA, "kafka.tools.StorageTool", "format", "-t", CLUSTER_ID, "-c", str(path)]
        subprocess.run([*tool, *users], check=True, stdout=subprocess.DEVNULL)
    print(f"Kafka is starting on kafka://127.0.0.1:{options.port}", flush=True)
    tuning = ["-XX:TieredStopAtLevel=4", "-Xmx1g"] if options.optimise else []
    os.execvp(JAVA[0], [*JAVA, *tuning, "kafka.Kafka", str(path)])


if __name__ == "__main__":
    main()
