"""Stateright on the Rust models in stateright/."""

import subprocess

from harness.bench import ROOT

CRATE = ROOT / "benches/stateright"
MODELS = CRATE / "target/release/examples/stateright-models"


def prepare() -> None:
    build = ["cargo", "build", "-q", "--examples", "--release", "--locked", "--target-dir=target"]
    subprocess.run(build, cwd=CRATE, check=True)
