import json
import os
import subprocess
from pathlib import Path

import yaml
from reports import EXAMPLES, MLIRBUGS, ROOT

from mlirbugs.datasets import load

WORKFLOW = ROOT / ".github/workflows/dataset.yml"


def test_actionlint_accepts_the_workflow():
    done = subprocess.run(["actionlint", WORKFLOW], capture_output=True, text=True)
    assert done.returncode == 0, done.stdout


def test_its_own_steps_run_prune_and_publish(examples, tmp_path):
    """The examples stand in for the restored store and for GitHub, a release for `nightly`, a folder for the hub."""
    workflow = yaml.safe_load(WORKFLOW.read_text())
    scripts = {step.get("id"): step.get("run") for step in workflow["jobs"]["dataset"]["steps"]}
    examples.rename(tmp_path / workflow["env"]["MLIRBUGS_DATA"])
    (tmp_path / "overrides.toml").write_text("[3]\nexclude = true\n")
    (tmp_path / "examples").symlink_to(EXAMPLES)
    workflow["env"]["RUN_OPTIONS"] += " --issue 4"
    stand_ins = {"SOURCE": "examples", "LLVM": "21.1.8", "KEEP_BUILDS": "1", "TARGET": "published"}
    path = f"{Path(MLIRBUGS).parent}{os.pathsep}{os.environ['PATH']}"
    environment = (
        os.environ | workflow["env"] | stand_ins | {"PATH": path, "PUBLISH_OPTIONS": "--pseudonymize --public"}
    )
    for step in ("job", "attachment", "publish"):
        subprocess.run(["bash", "-ec", scripts[step]], cwd=tmp_path, env=environment, check=True)
    published = load(tmp_path / "published")
    assert "21.1.8" in published.verdicts.columns
    assert published.manifest.pseudonymized
    assert load(tmp_path / "attachment").manifest == published.manifest
    assert list(published.issues["number"]) == [1, 2, *range(4, 11)]
    assert json.loads((tmp_path / "attachment/summary.json").read_text())["problems"] == []
