"""An installed weir, with the checkout out of sight."""

import re
import subprocess

import pytest

from conftest import lack
from harness import ENVIRONMENT, PATIENCE, ROOT, WEIR

pytestmark = pytest.mark.bulk

SUMMARIES = {
    "traffic": "GPS fixes went in",
    "warehouse": "reports went in",
    "coldchain": "2 alerts came out",
    "rfid": "sent to Seoul",
}


def output_of(*command, **options):
    done = subprocess.run(
        command, capture_output=True, text=True, env=ENVIRONMENT, timeout=PATIENCE, **options
    )
    assert done.returncode == 0, done.stderr
    return done.stdout


def check_installed(top, folder):
    hidden = ["unshare", "--map-root-user", "--mount", "sh", "-c"]
    hidden += ['mount -t tmpfs gone "$0" && exec "$@"', ROOT]
    if subprocess.run([*hidden, "true"]).returncode:
        lack("this kernel lets no user mount a file system")
    for name, summary in SUMMARIES.items():
        assert summary in output_of(*hidden, top / "bin/weir", "demo", name, "--seconds", "1", cwd=folder)  # fmt: skip
    manual = top / "share/doc/weir"
    for page in [manual / "README.md", *manual.glob("docs/**/*.md")]:
        for target in re.findall(
            r"\]\((?!http|[./]*(?:src|tests|bench)/)([^)#]+)", page.read_text()
        ):
            assert (page.parent / target).exists(), (page, target)
    assert (top / "share/bash-completion/completions/weir").stat().st_size


def test_from_make_install(tmp_path):
    settings = [f"BINARY={WEIR}", f"DESTDIR={tmp_path}/a stage", "PREFIX=/opt/weir"]
    output_of("make", "-C", ROOT, "install", *settings)
    check_installed(tmp_path / "a stage/opt/weir", tmp_path)


def test_from_the_package(tmp_path, serve):
    output_of(ROOT / "scripts/package", WEIR, tmp_path)
    [package] = tmp_path.glob("weir_*.deb")
    assert "libmicrohttpd" in output_of("dpkg-deb", "--field", package, "Depends")
    root = tmp_path / "root"
    output_of("dpkg-deb", "--extract", package, root)
    check_installed(root / "usr", tmp_path)
    unit = (root / "lib/systemd/system/weir.service").read_text()
    program, config = re.search(r"ExecStart=/(\S+) serve -c /(\S+)", unit).groups()
    assert "is good" in output_of(root / program, "check", root / config)
    assert serve((root / config).read_text()).publish("new", {"n": 1})["accepted"] == 1
