"""A stand-in for Hugging Face's hub, with the calls that its real client makes for one dataset repository."""

import base64
import hashlib
import json
import os
from http.server import BaseHTTPRequestHandler
from urllib.parse import urlsplit

REPO, TOKEN = "example/mlir-bugs", "hf_standin"


def hub_environment(home, endpoint="http://127.0.0.1:9", **more):
    """Without the developer's own settings, token or cache."""
    own = {name: value for name, value in os.environ.items() if not name.startswith(("HF_", "HUGGING"))}
    quiet = {"HF_HUB_DISABLE_TELEMETRY": "1", "HF_HUB_DISABLE_XET": "1", "HF_UPDATE_DOWNLOAD_COUNTS": "0"}
    return own | quiet | {"HF_HOME": str(home), "HF_ENDPOINT": endpoint} | more


class Hub:
    def __init__(self):
        self.commits = {}  # from hash to files, oldest first
        self.fetched = []
        self.created = None  # the request that made the repository
        self.garbled = set()  # names that arrive altered

    @property
    def head(self):
        return list(self.commits)[-1]

    def commit(self, files):
        name = hashlib.sha1(str(len(self.commits)).encode()).hexdigest()
        self.commits[name] = files
        return name

    def handler(self, *arguments):
        return _Handler(self, *arguments)


def _blob_id(content):
    return hashlib.sha1(b"blob %d\0%s" % (len(content), content)).hexdigest()


class _Handler(BaseHTTPRequestHandler):
    def __init__(self, hub, *arguments):
        self.hub = hub
        super().__init__(*arguments)

    def log_message(self, *_):
        pass

    def reply(self, value, status=200, headers=()):
        content = value if isinstance(value, bytes) else json.dumps(value).encode()
        self.send_response(status)
        for name, text in [("Content-Length", len(content)), *headers]:
            self.send_header(name, str(text))
        self.end_headers()
        if self.command != "HEAD":
            self.wfile.write(content)

    def do_POST(self):
        content = self.rfile.read(int(self.headers["Content-Length"]))
        address = f"http://{self.headers['Host']}/datasets/{REPO}"
        if self.headers["Authorization"] != f"Bearer {TOKEN}":
            self.reply({"error": "Invalid username or password."}, 401)
        elif self.path == "/api/repos/create":
            self.hub.created = self.hub.created or json.loads(content)
            self.reply({"url": address}, 409 if self.hub.commits else 200)
        elif self.path == "/api/validate-yaml":
            self.reply({})
        elif self.path == f"/api/datasets/{REPO}/preupload/main":
            modes = [each | {"uploadMode": "regular", "shouldIgnore": False} for each in json.loads(content)["files"]]
            self.reply({"files": modes})
        elif self.path == f"/api/datasets/{REPO}/commit/main":
            added = [each["value"] for each in map(json.loads, content.splitlines()) if each["key"] == "file"]
            name = self.hub.commit({each["path"]: base64.b64decode(each["content"]) for each in added})
            self.reply({"commitUrl": f"{address}/commit/{name}", "commitOid": name})
        else:
            self.reply({"error": "no such call"}, 404)

    def do_GET(self):
        _, is_ours, rest = urlsplit(self.path).path.partition(f"/datasets/{REPO}")
        if not (is_ours and self.hub.commits):
            return self.reply({"error": "Repository not found"}, 404, [("X-Error-Code", "RepoNotFound")])
        call, revision, name = [*rest.split("/")[1:], "", "", ""][:3]
        commit = self.hub.head if revision in ("", "main") else revision
        files = self.hub.commits[commit]
        if call == "tree":
            listing = [{"path": name, "size": len(each), "oid": _blob_id(each)} for name, each in files.items()]
            return self.reply([each | {"type": "file"} for each in listing])
        if call == "resolve":
            if self.command == "GET":
                self.hub.fetched.append(name)
            content = files[name][::-1] if name in self.hub.garbled else files[name]
            return self.reply(content, headers=[("ETag", f'"{_blob_id(files[name])}"'), ("X-Repo-Commit", commit)])
        return self.reply({"id": REPO, "sha": commit, "siblings": [{"rfilename": name} for name in files]})

    do_HEAD = do_GET
