"""Give the compose stack its token: PARETOSTREAM_TOKEN, else the one it has, else a random one."""

import os
import secrets
import sys
from pathlib import Path


def make_token(path: Path) -> None:
    chosen = os.environ.get("PARETOSTREAM_TOKEN")
    if not chosen and path.exists():
        return
    draft = path.with_suffix(".new")
    draft.write_text(chosen or secrets.token_urlsafe(32))
    # Prometheus runs as another user. What keeps the file private is who mounts its volume.
    draft.chmod(0o644)
    draft.replace(path)


if __name__ == "__main__":
    make_token(Path(sys.argv[1]))
