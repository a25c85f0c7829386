#!/usr/bin/env python3
"""Fetch Apache Jena with Maven and compile the baseline, with warnings as errors."""

import subprocess

from paths import BENCH, WORK

COPY_JARS = "org.apache.maven.plugins:maven-dependency-plugin:3.8.1:copy-dependencies"


def prepare() -> list[str]:
    """Return the command that runs the baseline, less its arguments."""
    jars = WORK / "jena"
    pom = BENCH / "pom.xml"
    fetched = jars / "pom.xml"
    if not fetched.exists() or fetched.read_text() != pom.read_text():
        print("Fetching Jena with Maven", flush=True)
        for stale in jars.glob("*.jar"):
            stale.unlink()
        maven = ["mvn", "-q", "-B", "-f", str(pom), COPY_JARS, f"-DoutputDirectory={jars}"]
        subprocess.run(maven, check=True)
        fetched.write_text(pom.read_text())
    class_path = f"{jars}/*:{jars}"
    source = str(BENCH / "JenaBaseline.java")
    javac = ["javac", "-Xlint:all", "-Werror", "-cp", class_path, "-d", str(jars), source]
    subprocess.run(javac, check=True)
    return ["java", "-XX:+UseSerialGC", "-cp", class_path, "JenaBaseline"]


if __name__ == "__main__":
    prepare()
