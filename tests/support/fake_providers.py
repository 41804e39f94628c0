"""The providers of prebuilt LLVM as a mirror holds them, with the tiny project's programs in their layouts."""

import hashlib
import json
import os
import platform
import shutil
import subprocess
from http.server import SimpleHTTPRequestHandler
from unittest.mock import patch

import pytest
from loopback import serve
from tiny_llvm import BEHAVIOURS, PROGRAM

MACHINE = platform.machine()
TRITON_SYSTEMS = [f"{name}-{machine}" for name in ("ubuntu", "almalinux") for machine in ("x64", "arm64")]


def compiled(prefix, behaviour, program=PROGRAM, name="mlir-opt"):
    (prefix / "bin").mkdir(parents=True, exist_ok=True)
    (prefix / "opt.c").write_text(program % (BEHAVIOURS[behaviour], ""))
    subprocess.run(["cc", "opt.c", "-o", f"bin/{name}"], cwd=prefix, check=True)
    return prefix


def commit_on(llvm, day, behaviour):
    with patch.dict(os.environ, GIT_COMMITTER_DATE=f"{day}T12:00:00Z"):
        return llvm.commit(behaviour)


class FakeProviders:
    def __init__(self, folder):
        self.folder, self.site, self.requests = folder, folder / "site", []
        self._assets = {"llvm/eudsl/releases/tags/llvm": [], "Xilinx/mlir-aie/releases/tags/mlir-distro": []}
        self._write_releases()
        self._triton = folder / "triton"
        (self._triton / "cmake").mkdir(parents=True)
        self._git("init", "--initial-branch=main")
        self._pin("json-version.txt", "v3")
        (self.site / "github.com/triton-lang").mkdir(parents=True)
        (self.site / "github.com/triton-lang/triton.git").symlink_to(self._triton / ".git")
        owner = self

        class Handler(SimpleHTTPRequestHandler):
            def __init__(self, *arguments):
                super().__init__(*arguments, directory=owner.site)

            def log_message(self, *_):
                owner.requests.append((self.path, dict(self.headers)))

        self.handler = Handler

    @property
    def downloads(self):
        whole = [path for path, headers in self.requests if "Range" not in headers]
        return [path for path in whole if path.endswith((".whl", ".tar.gz"))]

    def eudsl(self, commit, day, behaviour):
        name = f"mlir_manylinux_{MACHINE}_{day.replace('-', '')}+{commit[:9]}.tar.gz"
        return self._release("llvm/eudsl", "llvm", name, self._archive("llvm-install", behaviour, "gztar"))

    def xilinx(self, commit, behaviour):
        name = f"mlir-23.0.0.2026123104+{commit[:8]}-py3-none-manylinux_2_27_{MACHINE}.manylinux_2_28_{MACHINE}.whl"
        content = self._archive("mlir", behaviour, "zip")
        self._release("Xilinx/mlir-aie", "mlir-distro", name.replace("mlir-", "mlir_no_rtti-"), b"")
        return self._release("Xilinx/mlir-aie", "mlir-distro", name, content)

    def triton(self, commit, behaviour, build_number=None, sha256=None):
        """Without a behaviour, the pin's archive is gone."""
        content = self._archive(f"llvm-{commit[:8]}", behaviour, "gztar") if behaviour else b""
        if build_number:
            sums = dict.fromkeys(TRITON_SYSTEMS, sha256 or hashlib.sha256(content).hexdigest())
            self._pin(
                "llvm-info.json", json.dumps({"llvm_hash": commit, "build_number": build_number, "sha256sum": sums})
            )
        else:
            self._pin("llvm-hash.txt", f"{commit}\n")
        for system in TRITON_SYSTEMS if behaviour else ():
            name = f"llvm-{commit[:8]}-{system}{f'-{build_number}' if build_number else ''}.tar.gz"
            self._write(f"oaitriton.blob.core.windows.net/public/llvm-builds/{name}", content)

    def _archive(self, top, behaviour, form):
        program = PROGRAM if form == "gztar" and top != "llvm-install" else PROGRAM.replace("0git", "0")
        compiled(self.folder / top, behaviour, program)
        with open(shutil.make_archive(self.folder / "archive", form, self.folder, top), "rb") as file:
            return file.read()

    def _release(self, repo, tag, name, content):
        path = f"github.com/{repo}/releases/download/{tag}/{name}"
        self._assets[f"{repo}/releases/tags/{tag}"].append(
            {
                "name": name,
                "browser_download_url": f"https://{path.replace('+', '%2B')}",
                "size": len(content),
                "digest": f"sha256:{hashlib.sha256(content).hexdigest()}",
            }
        )
        self._write_releases()
        return self._write(path, content)

    def _write_releases(self):
        for path, assets in self._assets.items():
            self._write(f"api.github.com/repos/{path}", json.dumps({"assets": assets}).encode())

    def _write(self, path, content):
        (self.site / path).parent.mkdir(parents=True, exist_ok=True)
        (self.site / path).write_bytes(content)
        return self.site / path

    def _pin(self, name, text):
        (self._triton / "cmake" / name).write_text(text)
        self._git("add", ".")
        self._git("commit", "-m", "Move the pin")
        self._git("update-server-info")

    def _git(self, *arguments):
        identity = ["-c", "user.name=Test", "-c", "user.email=test@example.org"]
        subprocess.run(["git", "-C", self._triton, *identity, *arguments], check=True, capture_output=True)


@pytest.fixture(name="providers")
def serving_providers(tmp_path, tiny_llvm, monkeypatch):
    fake = FakeProviders(tmp_path / "providers")
    with serve(fake.handler) as fake.url:
        monkeypatch.setenv("MLIRBUGS_PREBUILT_URL", fake.url)
        monkeypatch.setenv("MLIRBUGS_LLVM_REPO", tiny_llvm.url)
        monkeypatch.delenv("MLIRBUGS_NIGHTLY_URL")
        yield fake
