"""A stored result in a few bytes, so that a later release can show that it still has all of it."""

import hashlib
import json


def digests(caller, job):
    result = caller.result(job)
    parts = {"summary": result["summary"], "notices": result["notices"]}
    parts |= {name: caller.rows(job, name) for name in result["tables"]}
    parts |= {
        name: caller.get(f"/v1/jobs/{job['id']}/files/{name}").text for name in result["files"]
    }
    return {
        name: hashlib.sha256(json.dumps(part, sort_keys=True).encode()).hexdigest()[:12]
        for name, part in parts.items()
    }
