"""This makes bundles by hand."""

import hashlib
import io
import json
import zipfile

RECIPE = b"vars: {n: 1}\nsteps: [assert: n == 1]\n"


def zipped(extra=(), *, recipe=RECIPE, method=zipfile.ZIP_DEFLATED, **fields):
    """Format 1, which every later release must open."""
    entries = {zipfile.ZipInfo("recipe/r.yaml"): recipe}
    for name in extra:
        entry = name if isinstance(name, zipfile.ZipInfo) else zipfile.ZipInfo(name)
        entries[entry] = b"x"
    files = {entry.filename: hashlib.sha256(data).hexdigest() for entry, data in entries.items()}
    manifest = {"format": 1, "tmlrun": "0.1", "game": "tmodloader", "recipe": "r.yaml"}
    entries[zipfile.ZipInfo("bundle.json")] = json.dumps(manifest | {"files": files} | fields)
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w") as archive:
        for entry, data in entries.items():
            archive.writestr(entry, data, method)
    return buffer.getvalue()
