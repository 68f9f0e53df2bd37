"""Finds the programs that the servers need, and fetches those that are missing."""

import fcntl
import hashlib
import os
import re
import shutil
import subprocess
import sys
from collections.abc import Sequence
from functools import cache
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
HOME = ROOT / ".services"
OLDEST_JAVA = 17

_POM = Path(__file__).with_name("pom.xml")
_DEBIAN_PACKAGES = {
    "chromium": "chromium",
    "docker-compose": "docker-compose",
    "java": "default-jre-headless",
    "mvn": "maven",
    "prometheus": "prometheus",
    "promtool": "prometheus",
    "ps": "procps",
    "redis-server": "redis-server",
}


class ServiceError(Exception):
    """Says which server could not be fetched or started, and why."""


def program(name: str) -> str:
    """The program's path. One that is missing is installed with apt, where that needs no password."""
    if not shutil.which(name):
        _install(name)
    if path := shutil.which(name):
        return path
    raise ServiceError(
        f"{name} is not on PATH and could not be installed. Install it and run this again "
        f"(on Debian or Ubuntu: sudo apt-get install {_DEBIAN_PACKAGES[name]})."
    )


def thrifty_jvm(heap: str) -> tuple[str, ...]:
    """Options for a JVM that starts quickly and spares the CPU."""
    return f"-Xmx{heap}", "-XX:+UseSerialGC", "-XX:TieredStopAtLevel=1"


def java(main_class: str, *arguments: str, jvm: Sequence[str] = (), log_level: str = "error") -> list[str]:
    """The command that runs one of Kafka's classes."""
    return [
        _java_program(),
        *(jvm or thrifty_jvm("256m")),
        "-XX:-UsePerfData",
        f"-Dorg.slf4j.simpleLogger.defaultLogLevel={log_level}",
        "-Dorg.slf4j.simpleLogger.showDateTime=true",
        *("-cp", f"{_kafka_jars()}/*"),
        main_class,
        *arguments,
    ]


def run(command: list[str], failure: str) -> None:
    """Runs a command quietly. If it fails, the error ends with what it printed."""
    done = subprocess.run(command, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True, errors="replace")
    if done.returncode:
        raise ServiceError(f"{failure}:\n{done.stdout[-3000:]}")


def _install(name: str) -> None:
    as_root = [] if os.geteuid() == 0 else ["sudo", "--non-interactive"]
    if not shutil.which("apt-get") or (as_root and not shutil.which("sudo")):
        return
    print(f"Installing {_DEBIAN_PACKAGES[name]} with apt.", file=sys.stderr)
    apt = [*as_root, "env", "DEBIAN_FRONTEND=noninteractive", "apt-get", "-qq", "-o", "DPkg::Lock::Timeout=300"]
    for step in (["update"], ["install", "--yes", "--no-install-recommends", _DEBIAN_PACKAGES[name]]):
        subprocess.run([*apt, *step], stdin=subprocess.DEVNULL, stdout=subprocess.DEVNULL)


@cache
def _java_program() -> str:
    path = program("java")
    version = re.search(r'version "(\d+)', subprocess.run([path, "-version"], capture_output=True, text=True).stderr)
    if not version or int(version[1]) < OLDEST_JAVA:
        raise ServiceError(f"Kafka needs Java {OLDEST_JAVA} or later, which {path} is not. Put a newer one on PATH.")
    return path


def _kafka_jars() -> Path:
    jars = HOME / f"kafka-{hashlib.sha256(_POM.read_bytes()).hexdigest()[:8]}"
    HOME.mkdir(exist_ok=True)
    with (HOME / "fetch.lock").open("w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        if not jars.exists():
            print("Fetching Apache Kafka with Maven.", file=sys.stderr)
            partial = jars.with_suffix(".partial")
            fetch = ["dependency:copy-dependencies", f"-DoutputDirectory={partial}"]
            run([program("mvn"), "--batch-mode", "--quiet", "--file", str(_POM), *fetch], "Maven could not fetch Kafka")
            partial.rename(jars)
    return jars
