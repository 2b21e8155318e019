"""A loopback stand-in for the Hub: the endpoints that its client uses to create, commit to and read repositories."""

import base64
import hashlib
import json
import os
import re
import threading
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import unquote, urlsplit

import yaml

TOKEN = "loopback-token"
REPO = r"(?P<name>[^/]+/[^/]+)"
API = rf"/api/(?P<kind>model|space)s/{REPO}"
WEB = rf"/(?:(?P<kind>space)s/)?{REPO}"


class Refusal(Exception):
    pass


class Repository:
    def __init__(self, settings):
        self.settings, self.commits, self.refs, self.messages = settings, {}, {}, []
        self.commit("main", {}, "initial commit")

    def resolve(self, revision):
        if (commit := self.refs.get(revision, revision)) not in self.commits:
            raise Refusal(404, "RevisionNotFound")
        return commit

    def files(self, revision="main"):
        return self.commits[self.resolve(revision)]

    def commit(self, ref, files, message):
        commit = hashlib.sha1(f"{self.settings}{len(self.commits)}".encode()).hexdigest()
        self.commits[commit], self.refs[ref] = files, commit
        self.messages.append(message)
        return commit


class Handler(BaseHTTPRequestHandler):
    def create(self):
        settings = json.loads(self.body)
        kind, name = settings.get("type", "model"), f"{settings['organization'] or 'tester'}/{settings['name']}"
        status = 409 if (kind, name) in self.server.repositories else 200
        self.server.repositories.setdefault((kind, name), Repository(settings))
        self.send(status, {"url": self.address(kind, name)})

    def validate(self):
        metadata = yaml.safe_load(json.loads(self.body)["content"].split("\n---\n")[0])
        is_known = metadata.get("license") in (None, "apache-2.0", "cc-by-4.0", "cc-by-sa-4.0", "mit")
        errors = [] if is_known else [{"message": '"license" must be one of the known ones'}]
        self.send(400 if errors else 200, {"errors": errors, "warnings": []})

    def branch(self, repository, revision):
        status = 409 if revision in repository.refs else 200
        repository.refs.setdefault(revision, repository.refs["main"])
        self.send(status, {})

    def preupload(self, repository, revision):
        repository.resolve(revision)
        paths = [file["path"] for file in json.loads(self.body)["files"]]
        modes = {path: "lfs" if path.endswith(".safetensors") else "regular" for path in paths}
        self.send(200, {"files": [{"path": p, "uploadMode": mode, "shouldIgnore": False} for p, mode in modes.items()]})

    def lfs_batch(self, repository):
        objects = json.loads(self.body)["objects"]
        for item in objects:
            if item["oid"] not in self.server.large_files:
                item["actions"] = {"upload": {"href": f"{self.server.url}/storage/{item['oid']}"}}
        self.send(200, {"transfer": "basic", "objects": objects})

    def store(self, oid):
        if hashlib.sha256(self.body).hexdigest() != oid:
            raise Refusal(400, "BadChecksum")
        self.server.large_files[oid] = self.body
        self.send(200, {})

    def commit(self, repository, revision):
        header, *changes = map(json.loads, self.body.splitlines())
        files = dict(repository.files(revision))
        for change in changes:
            file = change["value"]
            is_large = change["key"] == "lfsFile"
            files[file["path"]] = (
                self.server.large_files[file["oid"]] if is_large else base64.b64decode(file["content"])
            )
        is_request = "create_pr=1" in self.path
        commit = repository.commit("refs/pr/1" if is_request else revision, files, header["value"]["summary"])
        answer = {"commitOid": commit, "commitUrl": f"{self.address(*self.key)}/commit/{commit}"}
        self.send(200, answer | ({"pullRequestUrl": f"{self.address(*self.key)}/discussions/1"} if is_request else {}))

    def info(self, repository, revision):
        files = repository.files(revision or "main")
        card = yaml.safe_load(files.get("README.md", b"{}").decode().split("\n---\n")[0])
        answer = {"id": self.key[1], "sha": repository.resolve(revision or "main")}
        answer |= {name: card.get(name) for name in ("pipeline_tag", "library_name")}
        self.send(200, answer | {"siblings": [{"rfilename": path} for path in files]})

    def tree(self, repository, revision, path):
        files = {name: data for name, data in repository.files(revision).items() if name.startswith(path or "")}
        if not files:
            raise Refusal(404, "EntryNotFound")
        oids = {name: hashlib.sha1(data).hexdigest() for name, data in files.items()}
        self.send(200, [{"type": "file", "path": name, "size": len(files[name]), "oid": oids[name]} for name in files])

    def download(self, repository, revision, path):
        headers = {"X-Repo-Commit": repository.resolve(revision)}
        if (data := repository.files(revision).get(path)) is None:
            self.send(404, {"error": "Entry not found"}, headers | {"X-Error-Code": "EntryNotFound"})
        else:
            self.send(200, data, headers | {"ETag": f'"{hashlib.sha256(data).hexdigest()}"'})

    routes = (
        ("POST", "/api/repos/create", create),
        ("POST", "/api/validate-yaml", validate),
        ("POST", rf"{API}/branch/(?P<revision>.+)", branch),
        ("POST", rf"{API}/preupload/(?P<revision>.+)", preupload),
        ("POST", rf"{API}/commit/(?P<revision>.+)", commit),
        ("POST", rf"{WEB}\.git/info/lfs/objects/batch", lfs_batch),
        ("PUT", r"/storage/(?P<oid>\w+)", store),
        ("GET", rf"{API}(?:/revision/(?P<revision>.+))?", info),
        ("GET", rf"{API}/tree/(?P<revision>[^/]+)(?:/(?P<path>.+))?", tree),
        ("GET", rf"{WEB}/resolve/(?P<revision>[^/]+)/(?P<path>.+)", download),
    )

    def address(self, kind, name):
        return f"{self.server.url}/{'spaces/' if kind == 'space' else ''}{name}"

    def route(self):
        if self.command == "POST" and self.headers["Authorization"] != f"Bearer {TOKEN}":
            raise Refusal(401, "Unauthorized")
        for method, pattern, action in self.routes:
            if method == self.command.replace("HEAD", "GET") and (
                found := re.fullmatch(pattern, urlsplit(self.path).path)
            ):
                parts = {name: value and unquote(value) for name, value in found.groupdict().items()}
                if "name" in parts:
                    self.key = parts.pop("kind") or "model", parts.pop("name")
                    if self.key not in self.server.repositories:
                        raise Refusal(404, "RepoNotFound")
                    parts["repository"] = self.server.repositories[self.key]
                return action(self, **parts)
        raise Refusal(404, "NoSuchEndpoint")

    def answer(self):
        self.server.requests.append((self.command, self.path))
        self.body = self.rfile.read(int(self.headers["Content-Length"] or 0))
        try:
            self.route()
        except Refusal as refusal:
            status, code = refusal.args
            self.send(status, {"error": code}, {"X-Error-Code": code})

    do_GET = do_HEAD = do_POST = do_PUT = answer

    def send(self, status, content, headers=()):
        data = content if isinstance(content, bytes) else json.dumps(content).encode()
        self.send_response(status)
        for name, value in {"Content-Length": len(data), **dict(headers)}.items():
            self.send_header(name, str(value))
        self.end_headers()
        if self.command != "HEAD":
            self.wfile.write(data)

    def log_message(self, *args):
        pass


@contextmanager
def running_hub(home):
    """The server. Its `environment` makes a new process talk to it and nothing else, with a cache under `home`."""
    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as hub:
        hub.url = f"http://127.0.0.1:{hub.server_port}"
        hub.repositories, hub.large_files, hub.requests = {}, {}, []
        own = ("HF_", "HUGGING", "TRANSFORMERS_", "PYTORCH_TRANSFORMERS")
        hub.environment = {name: value for name, value in os.environ.items() if not name.startswith(own)} | {
            "HF_ENDPOINT": hub.url,
            "HF_HOME": str(home),
            "HF_TOKEN": TOKEN,
            "HF_HUB_DISABLE_XET": "1",
            "HF_HUB_DISABLE_TELEMETRY": "1",
            "HF_UPDATE_DOWNLOAD_COUNTS": "0",
            "no_proxy": "127.0.0.1",
        }
        threading.Thread(target=hub.serve_forever, daemon=True).start()
        try:
            yield hub
        finally:
            hub.shutdown()
