"""A loopback stand-in for the Hugging Face Hub, with the calls that huggingface_hub makes for a dataset."""

import base64
import hashlib
import json
import re
from urllib.parse import unquote, urlsplit

from tests.support.server import LoopbackHandler, LoopbackServer


class Hub(LoopbackServer):
    def __init__(self, files=None):
        super().__init__(_HubHandler)
        self.files = dict(files or {})
        self.downloads, self.revisions, self.created = [], [], []
        self.refused = set()
        self.large = {}

    @property
    def commit(self):
        return hashlib.sha1(repr(sorted(self.files.items())).encode()).hexdigest()


class _HubHandler(LoopbackHandler):
    def do_GET(self):
        hub, path = self.server, unquote(urlsplit(self.path).path)
        if "/tree/" in path:
            return self.reply([{"type": "file", "path": n, "size": len(b), "oid": "0"} for n, b in hub.files.items()])
        if info := re.fullmatch(r"/api/datasets/([^/]+/[^/]+)(?:/revision/(.+))?", path):
            hub.revisions.append(info[2])
            return self.reply({"id": info[1], "sha": hub.commit})
        name = re.sub(r".*?/resolve/\w+/", "", path)
        if name not in hub.files or name in hub.refused:
            return self.reply({"error": "refused"}, 403)
        if self.command == "GET":
            hub.downloads.append(name)
        content = hub.files[name]
        self.reply(content, headers={"ETag": f'"{hashlib.sha1(content).hexdigest()}"', "X-Repo-Commit": hub.commit})

    do_HEAD = do_GET

    def do_PUT(self):
        self.server.large[self.path.rpartition("/")[2]] = self.body()
        self.reply({})

    def do_POST(self):
        hub, data = self.server, self.body()
        if "/commit/" in self.path:
            return self._commit(map(json.loads, data.splitlines()))
        body = json.loads(data)
        if self.path == "/api/repos/create":
            hub.created.append(body)
            return self.reply({"url": f"{hub.url}/datasets/{body['organization']}/{body['name']}"})
        if "/preupload/" in self.path:
            modes = {file["path"]: "lfs" if file["path"].endswith(".parquet") else "regular" for file in body["files"]}
            return self.reply(
                {"files": [{"path": n, "uploadMode": m, "shouldIgnore": False} for n, m in modes.items()]}
            )
        if self.path.endswith("/objects/batch"):
            objects = [o | {"actions": {"upload": {"href": f"{hub.url}/lfs/{o['oid']}"}}} for o in body["objects"]]
            return self.reply({"transfer": "basic", "objects": objects})
        self.reply({})

    def _commit(self, lines):
        hub = self.server
        for line in lines:
            value = line["value"]
            if line["key"] == "file":
                hub.files[value["path"]] = base64.b64decode(value["content"])
            elif line["key"] == "lfsFile":
                hub.files[value["path"]] = hub.large[value["oid"]]
            elif line["key"] == "deletedFile":
                del hub.files[value["path"]]
        self.reply({"commitUrl": f"{hub.url}/datasets/a/b/commit/{hub.commit}", "commitOid": hub.commit})
