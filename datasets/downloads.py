"""Third-party files: taken from a mirror, the cache or a pinned address, and always verified."""

import csv
import hashlib
import os
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from urllib.parse import urlsplit

from .errors import SignbenchError


@dataclass(frozen=True)
class Remote:
    """One row of the manifest."""

    name: str
    sha256: str
    bytes: int
    url: str
    credit: str
    licence: str

    @property
    def path(self) -> str:
        """Where the file lies within a mirror or the cache."""
        return urlsplit(self.url).path.lstrip("/")

    def is_at(self, file: Path) -> bool:
        return file.is_file() and hashlib.sha256(file.read_bytes()).hexdigest() == self.sha256


@cache
def manifest() -> dict[str, Remote]:
    lines = Path(__file__).with_name("manifest.tsv").read_text(encoding="utf-8").splitlines()
    return {
        name: Remote(name, sha256, int(size), *rest)
        for name, sha256, size, *rest in csv.reader(lines[1:], delimiter="\t")
    }


def cache_folder() -> Path:
    import pooch

    return Path(os.environ.get("SIGNBENCH_CACHE") or pooch.os_cache("signbench"))


def fetch(name: str) -> Path:
    """The verified local path of a file in the manifest."""
    return retrieve(manifest()[name])


def retrieve(remote: Remote, *, keep: bool = False) -> Path:
    """Try the mirror, the cache and the pinned address. `keep` also caches a folder's copy."""
    mirror = os.environ.get("SIGNBENCH_MIRROR", "")
    urls, faults = [remote.url], []
    mirrored = None
    if mirror.startswith(("http://", "https://")):
        urls.insert(0, f"{mirror.rstrip('/')}/{remote.path}")
    elif mirror:
        file = Path(mirror, remote.path)
        if not remote.is_at(file):
            faults.append(f"{file}: {'wrong checksum' if file.exists() else 'no such file'}")
        elif keep:
            mirrored = file
        else:
            return file

    import pooch

    pooch.get_logger().setLevel("WARNING")
    cached = cache_folder() / remote.path
    if remote.is_at(cached):
        return cached
    download = pooch.HTTPDownloader(timeout=30)

    def copy(source: str, target: str, _: object) -> None:
        Path(target).write_bytes(Path(source).read_bytes())

    for source in [str(mirrored)] if mirrored else urls:
        try:
            pooch.retrieve(
                source,
                remote.sha256,
                cached.name,
                cached.parent,
                None,
                copy if mirrored else download,
            )
        except ValueError:
            faults.append(f"{source}: wrong checksum, so the file is truncated or altered")
        except OSError as error:
            faults.append(f"{source}: {error.strerror or type(error).__name__}")
        else:
            return cached
    raise SignbenchError(
        f"Could not get {cached.name} ({'; '.join(faults)}). Download it from {remote.url} and "
        f"save it as {cached}, or set SIGNBENCH_MIRROR to a folder or URL that holds {remote.path}."
    )
