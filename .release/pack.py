"""Pack built binaries as archives, wheels and npm packages, with an installer and checksums.

    python3 .release/pack.py --out dist linux-x64=target/dist/goesred

The same binaries always give the same bytes.
"""

from __future__ import annotations

import argparse
import base64
import gzip
import hashlib
import io
import json
import re
import sys
import tarfile
import tomllib
import zipfile
from dataclasses import dataclass
from pathlib import Path

from notices import notices

HERE = Path(__file__).resolve().parent
NAME = "goesred"
SUMMARY = "Finds the tests in a repository that cannot fail"
SETTINGS = tomllib.loads((HERE.parent / "Cargo.toml").read_text())["workspace"]["package"]
VERSION: str = SETTINGS["version"]
HOME: str = SETTINGS["repository"]

# Platforms are named as Node names them. Each has its part of a wheel's tag, and its magic bytes.
PLATFORMS = {
    "linux-x64": ("x86_64", rb"\x7fELF.{14}\x3e\x00"),
    "linux-arm64": ("aarch64", rb"\x7fELF.{14}\xb7\x00"),
    "darwin-x64": ("macosx_10_12_x86_64", rb"\xcf\xfa\xed\xfe\x07"),
    "darwin-arm64": ("macosx_11_0_arm64", rb"\xcf\xfa\xed\xfe\x0c"),
    "win32-x64": ("win_amd64", rb"MZ"),
}
NOTICES = "THIRD-PARTY-NOTICES.txt"
OLDEST_GLIBC = 17
EARLIEST_ZIP_TIME = (1980, 1, 1, 0, 0, 0)

Files = dict[str, bytes]


@dataclass(frozen=True)
class Binary:
    platform: str
    contents: bytes

    @property
    def name(self) -> str:
        return f"{NAME}.exe" if self.platform.startswith("win32") else NAME

    @property
    def files(self) -> Files:
        return {self.name: self.contents, NOTICES: notices(self.platform)}

    @property
    def wheel_tag(self) -> str:
        """On Linux it names the newest glibc that the binary asks for, so that pip can refuse it."""
        tag = PLATFORMS[self.platform][0]
        if not self.platform.startswith("linux"):
            return tag
        needed = [int(minor) for minor in re.findall(rb"GLIBC_2\.(\d+)", self.contents)]
        return f"manylinux_2_{max([OLDEST_GLIBC, *needed])}_{tag}"


def read_binary(argument: str) -> Binary:
    platform, _, path = argument.partition("=")
    if platform not in PLATFORMS:
        raise argparse.ArgumentTypeError(f"write PLATFORM=FILE, with one of {', '.join(PLATFORMS)}")
    try:
        contents = Path(path).read_bytes()
    except OSError as error:
        raise argparse.ArgumentTypeError(f"cannot read {path}: {error.strerror}") from None
    if not re.match(PLATFORMS[platform][1], contents, re.DOTALL):
        raise argparse.ArgumentTypeError(f"{path} is not a program for {platform}")
    return Binary(platform, contents)


def mode(path: str) -> int:
    return 0o755 if Path(path).stem == NAME else 0o644


def tarball(files: Files) -> bytes:
    buffer = io.BytesIO()
    with tarfile.open(fileobj=buffer, mode="w") as archive:
        for path, contents in files.items():
            entry = tarfile.TarInfo(path)
            entry.size, entry.mode = len(contents), mode(path)
            archive.addfile(entry, io.BytesIO(contents))
    return gzip.compress(buffer.getvalue(), compresslevel=6, mtime=0)


def wheel(binary: Binary) -> Files:
    stem, tag = f"{NAME}-{VERSION}", f"py3-none-{binary.wheel_tag}"
    metadata = (
        f"Metadata-Version: 2.1\nName: {NAME}\nVersion: {VERSION}\nSummary: {SUMMARY}\n"
        f"Project-URL: Source, {HOME}\nDescription-Content-Type: text/markdown\n\n"
    )
    about = f"Wheel-Version: 1.0\nGenerator: {NAME}\nRoot-Is-Purelib: false\nTag: {tag}\n"
    files = {
        f"{stem}.data/scripts/{binary.name}": binary.contents,
        f"{stem}.dist-info/METADATA": metadata.encode() + (HERE.parent / "README.md").read_bytes(),
        f"{stem}.dist-info/licenses/{NOTICES}": notices(binary.platform),
        f"{stem}.dist-info/WHEEL": about.encode(),
    }
    record = ""
    for path, contents in files.items():
        digest = base64.urlsafe_b64encode(hashlib.sha256(contents).digest()).decode().rstrip("=")
        record += f"{path},sha256={digest},{len(contents)}\n"
    files[f"{stem}.dist-info/RECORD"] = f"{record}{stem}.dist-info/RECORD,,\n".encode()

    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w") as archive:
        for path, contents in files.items():
            entry = zipfile.ZipInfo(path, EARLIEST_ZIP_TIME)
            entry.create_system, entry.external_attr = 3, (0o100000 | mode(path)) << 16
            archive.writestr(entry, contents, zipfile.ZIP_DEFLATED)
    return {f"{stem}-{tag}.whl": buffer.getvalue()}


def manifest(name: str, **fields: object) -> bytes:
    source = {"type": "git", "url": f"git+{HOME}"}
    shared = {"name": name, "version": VERSION, "description": SUMMARY, "repository": source}
    return json.dumps(shared | fields, indent=2).encode()


def platform_package(binary: Binary) -> Files:
    system, processor = binary.platform.split("-")
    limits: dict[str, object] = {"os": [system], "cpu": [processor], "preferUnplugged": True}
    if system == "linux":
        limits["libc"] = ["glibc"]
    name = f"{NAME}-{binary.platform}"
    return {"package.json": manifest(name, **limits), **binary.files}


def inside(folder: str, files: Files) -> Files:
    return {f"{folder}/{path}": contents for path, contents in files.items()}


def npm_packages(binaries: list[Binary]) -> Files:
    """The launcher, and a package for each platform, of which npm installs the one that fits.

    The package of a single platform goes inside the launcher's, which then needs no registry.
    """
    packages = {f"{NAME}-{it.platform}": platform_package(it) for it in binaries}
    bundled = packages if len(packages) == 1 else {}
    launcher = {
        "package.json": manifest(
            NAME,
            bin={NAME: f"{NAME}.js"},
            optionalDependencies=dict.fromkeys(packages, VERSION),
            bundleDependencies=list(bundled),
        ),
        f"{NAME}.js": (HERE / "launcher.js").read_bytes(),
        "README.md": (HERE.parent / "README.md").read_bytes(),
    }
    for name, files in bundled.items():
        launcher |= inside(f"node_modules/{name}", files)
    apart = {NAME: launcher} | ({} if bundled else packages)
    return {f"{name}-{VERSION}.tgz": tarball(inside("package", it)) for name, it in apart.items()}


def installer() -> bytes:
    """The install script, with what it would read from Cargo.toml written into it."""
    text = (HERE / "install.sh").read_text()
    return (
        text.replace("$(setting repository)", HOME)
        .replace("$(setting version)", VERSION)
        .replace('checkout=$(dirname "$0")/..', "checkout=")
        .encode()
    )


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("binaries", nargs="+", type=read_binary, metavar="PLATFORM=FILE")
    parser.add_argument("--out", type=Path, required=True, help="the folder to write to")
    arguments = parser.parse_args()

    files = npm_packages(arguments.binaries) | {"install.sh": installer()}
    for binary in arguments.binaries:
        files |= wheel(binary)
        files[f"{NAME}-{binary.platform}.tar.gz"] = tarball(binary.files)
    sums = (f"{hashlib.sha256(files[name]).hexdigest()}  {name}\n" for name in sorted(files))
    files["SHA256SUMS"] = "".join(sums).encode()

    arguments.out.mkdir(parents=True, exist_ok=True)
    for name, contents in sorted(files.items()):
        (arguments.out / name).write_bytes(contents)
        print(f"{len(contents):>12,}  {name}")
    return 0


if __name__ == "__main__":
    sys.exit(main())
