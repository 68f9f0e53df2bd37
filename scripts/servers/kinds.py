"""How each of the three servers is set up, and how to tell that it answers."""

import base64
import json
import os
import struct
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path

from .process import HOST, Server, free_port
from .programs import ROOT, java, program, run, thrifty_jvm

RULES = ROOT / "compose" / "prometheus" / "rules.yml"


class Kafka(Server):
    """One node that is both broker and controller. `address` is its plain listener."""

    jvm = thrifty_jvm("768m")

    def __init__(
        self,
        folder: Path,
        port: int | None = None,
        settings: Mapping[str, object] | None = None,
        protocols: Iterable[str] = (),
        format_options: Sequence[str] = (),
    ) -> None:
        """Each of `protocols`, such as SASL_SSL, gets a listener of its own in `addresses`."""
        super().__init__(folder, port)
        self.data = self.folder / "data"
        self.addresses = {"PLAINTEXT": self.address} | {protocol: f"{HOST}:{free_port()}" for protocol in protocols}
        listeners = ",".join(f"{protocol}://{address}" for protocol, address in self.addresses.items())
        controller = f"{HOST}:{free_port()}"
        properties = {
            "process.roles": "broker,controller",
            "node.id": 1,
            "controller.quorum.voters": f"1@{controller}",
            "controller.listener.names": "CONTROLLER",
            "listeners": f"{listeners},CONTROLLER://{controller}",
            "advertised.listeners": listeners,
            "listener.security.protocol.map": ",".join(["CONTROLLER:PLAINTEXT", *(f"{p}:{p}" for p in self.addresses)]),
            "log.dirs": self.data,
            "group.initial.rebalance.delay.ms": 0,
            "offsets.topic.replication.factor": 1,
            "offsets.topic.num.partitions": 1,
            "transaction.state.log.replication.factor": 1,
            "transaction.state.log.min.isr": 1,
            "transaction.state.log.num.partitions": 1,
            "transaction.abort.timed.out.transaction.cleanup.interval.ms": 1000,
            "log.cleaner.dedupe.buffer.size": 32 << 20,
            "log.index.size.max.bytes": 1 << 20,
            "num.network.threads": 2,
            "num.io.threads": 2,
            **(settings or {}),
        }
        self._properties = self.folder / "server.properties"
        # Java reads the file as Latin-1 with \u escapes, which is also how JSON escapes text.
        self._properties.write_text("".join(f"{k}={json.dumps(str(v))[1:-1]}\n" for k, v in properties.items()))
        cluster = base64.urlsafe_b64encode(b"\x10" + os.urandom(15)).decode().rstrip("=")
        options = ["format", "-t", cluster, "-c", str(self._properties), *format_options]
        run(java("kafka.tools.StorageTool", *options), "Kafka could not format its folder")

    def command(self) -> list[str]:
        return java("kafka.Kafka", str(self._properties), jvm=self.jvm, log_level="warn")

    def answers(self) -> bool:
        # Metadata version 1, for no topics. The reply lists the broker once it may lead partitions.
        request = struct.pack(">hhihi", 3, 1, 0, -1, 0)
        return HOST.encode() in self._reply_to(struct.pack(">i", len(request)) + request)


class Redis(Server):
    """Saves nothing to disk, so a restart empties it."""

    def __init__(self, folder: Path, port: int | None = None, options: Sequence[str] = ()) -> None:
        super().__init__(folder, port)
        self.url = f"redis://{self.address}/0"
        self._options = options

    def command(self) -> list[str]:
        place = ["--bind", HOST, "--port", str(self.port), "--dir", str(self.folder)]
        return [program("redis-server"), *place, "--save", "", "--set-proc-title", "no", *self._options]

    def answers(self) -> bool:
        return self._reply_to(b"PING\r\n").startswith((b"+PONG", b"-NOAUTH"))


class Prometheus(Server):
    """Evaluates caselink's rules, and scrapes the ports last given to `scrape`."""

    def __init__(self, folder: Path, port: int | None = None, interval: str = "2s") -> None:
        super().__init__(folder, port)
        self.url = f"http://{self.address}"
        targets = {"files": ["targets.json"], "refresh_interval": interval}
        configuration = {
            "global": {"scrape_interval": interval, "evaluation_interval": interval},
            "rule_files": [str(RULES)],
            "scrape_configs": [{"job_name": "caselink", "file_sd_configs": [targets]}],
        }
        (self.folder / "prometheus.yml").write_text(json.dumps(configuration, indent=1))  # JSON is YAML.
        self.scrape([])

    def scrape(self, ports: Iterable[int]) -> None:
        """Scrapes these loopback ports from now on."""
        write_targets(self.folder, ports)

    def command(self) -> list[str]:
        return [
            program("prometheus"),
            f"--config.file={self.folder / 'prometheus.yml'}",
            f"--storage.tsdb.path={self.folder / 'data'}",
            f"--web.listen-address={self.address}",
        ]

    def answers(self) -> bool:
        return b" 200 " in self._reply_to(b"GET /-/ready HTTP/1.0\r\n\r\n")


def write_targets(folder: Path, ports: Iterable[int]) -> None:
    """Tells the Prometheus in `folder` which loopback ports to scrape."""
    draft = folder / "targets.draft"
    draft.write_text(json.dumps([{"targets": [f"{HOST}:{port}" for port in ports]}]))
    draft.replace(folder / "targets.json")
