"""Plays the README and the guides, block by block, as a reader would.

A block of `sh` is run, and a block of `text` after it has lines that its output must have. Any other
block is the file that the sentence before it names last. The one change is a free port for 7480.
"""

import os
import re
import shlex
import signal
import subprocess

import pytest

from harness import ENVIRONMENT, PATIENCE, ROOT, WEIR, descriptions, wait_for
from peers import free_port

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").rglob("*.md"))]


class Reader:
    def __init__(self, folder):
        self.folder = folder
        self.ports = {usual: str(free_port()) for usual in ["7480", "7481"]}
        self.brokers = []
        self.output = None
        (folder / "bin").mkdir()
        (folder / "bin/weir").symlink_to(WEIR)
        (folder / "bin/sudo").symlink_to("/usr/bin/env")
        self.env = ENVIRONMENT | {
            "PATH": f"{folder}/bin:{os.environ['PATH']}",
            "WEIR_URL": f"http://127.0.0.1:{self.ports['7480']}",
            "DESTDIR": str(folder / "installed"),
        }

    def take(self, before, language, text):
        text = re.sub(r"(?<=127.0.0.1:)748[01]", lambda port: self.ports[port[0]], text)
        if language == "sh":
            self.output = "".join(map(self.run, re.split(r"(?m)^(weir serve .*) &\n", text)))
        elif language == "text":
            for line in text.splitlines():
                pattern = ".*".join(map(re.escape, line.split("…")))
                assert re.search(pattern, self.output), f"{line} is not in\n{self.output}"
        else:
            (self.folder / re.findall(r"`([\w-]+\.\w+)`", before)[-1]).write_text(text)
            if language == "yaml":
                descriptions().check_config(text)

    def run(self, script):
        if script.startswith("weir serve"):
            return self.serve(shlex.split(script))
        # The tests are what runs this, and have built what the other targets need.
        script = re.sub(r"(?m)^make test\b.*", "", script)
        script = re.sub(r"(?m)^(sudo )?make", rf"\1make -C '{ROOT}' -o build/weir", script)
        done = subprocess.run(
            ["bash", "-e", "-o", "pipefail", "-c", script],
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
            cwd=self.folder,
            env=self.env,
            timeout=PATIENCE,
        )
        assert done.returncode == 0, f"{script}\n{done.stdout}"
        assert '"title":' not in done.stdout, done.stdout  # An error that curl has printed.
        return done.stdout

    def serve(self, words):
        if "listen:" not in (self.folder / words[-1]).read_text():
            words += ["--listen", f"127.0.0.1:{self.ports['7480']}"]
        log = self.folder / f"broker{len(self.brokers)}.log"
        with log.open("w") as stderr:
            self.brokers.append(
                subprocess.Popen(words, stderr=stderr, cwd=self.folder, env=self.env)
            )
        wait_for(lambda: "listening on" in log.read_text() or self.brokers[-1].poll() is not None)
        assert self.brokers[-1].returncode is None, log.read_text()
        return ""


@pytest.mark.parametrize(
    "page", ["README.md", *(f"docs/guides/{name}.md" for name in ["fleet", "warehouse", "rfid"])]
)
def test_every_block_does_what_the_page_says(page, tmp_path):
    blocks = re.findall(r"(.*?)^```(\w+)\n(.*?)^```$", (ROOT / page).read_text(), re.M | re.S)
    assert 2 * len(blocks) == (ROOT / page).read_text().count("```") >= 10
    reader = Reader(tmp_path)
    try:
        for block in blocks:
            reader.take(*block)
    finally:
        for broker in reader.brokers:
            broker.send_signal(signal.SIGTERM)
    assert [broker.wait(PATIENCE) for broker in reader.brokers] in ([0], [0, 0])


def anchors_of(path):
    headings = re.findall(r"^#+ (.*)", path.read_text(), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


def test_every_link_leads_somewhere_and_the_readme_lists_every_page():
    for page in PAGES:
        for target, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text()):
            path = page.parent / target if target else page
            assert path.exists(), f"{page.name}: {target}"
            assert not anchor or anchor in anchors_of(path), f"{page.name}: {target}#{anchor}"
    for page in PAGES[1:]:
        assert f"]({page.relative_to(ROOT)})" in PAGES[0].read_text()
