"""The three lists of dependencies agree, and an installed copy works away from the checkout."""

import itertools
import re
import runpy
import shutil
import subprocess
import sys
import tomllib
import venv
import zipfile
from importlib.metadata import packages_distributions

import pytest
import yaml
from packaging.requirements import Requirement
from packaging.utils import canonicalize_name

from helpers import install_package, require_resource, run_command
from lsqrepro.resources import ROOT

PROJECT = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]
EXTRAS = PROJECT["optional-dependencies"]


def test_conda_environment_installs_pinned_extras():
    python, _, pip = yaml.safe_load((ROOT / "environment.yml").read_text())["dependencies"]
    version = (ROOT / ".python-version").read_text().strip()
    assert (python, PROJECT["requires-python"]) == (f"python={version}", f">={version}")
    extras = ",".join(sorted(EXTRAS.keys() - {"replicate"}))
    assert pip["pip"] == ["--constraint requirements.lock", f"-e .[{extras}]"]


def test_lock_file_pins_every_dependency():
    pins = re.findall(r"^([\w.-]+)==(\S+)", (ROOT / "requirements.lock").read_text(), re.MULTILINE)
    locked = [*PROJECT["dependencies"], *EXTRAS["book"], *EXTRAS["lab"], *EXTRAS["test"]]
    locked += [*EXTRAS["formats"], *EXTRAS["grading"]]
    for requirement in map(Requirement, locked):
        versions = [version for name, version in pins if name == requirement.name]
        assert versions, requirement
        assert all(version in requirement.specifier for version in versions), requirement


def test_lock_file_names_no_registry():
    assert not re.search(r"://|^\s*-", (ROOT / "requirements.lock").read_text(), re.MULTILINE)


def test_wheel_holds_one_package_and_no_data_rows(wheel):
    """The shared run on the paper's data is this wheel's."""
    names = zipfile.ZipFile(wheel).namelist()
    assert not any("ccpp.csv" in name for name in names)
    packages = {name.partition("/")[0] for name in names if ".dist-info" not in name}
    assert packages == {"lsqrepro"}


def test_git_install_matches_wheel(source_copy, wheel, tmp_path):
    require_resource(shutil.which("git"), "git is not on PATH")
    clone = shutil.copytree(source_copy, tmp_path / "repository")
    for arguments in ("init", "add .", "-c user.name=t -c user.email=t@example.org commit -m t"):
        run_command("git", *arguments.split(), cwd=clone)
    assert "sweep" in run_command(
        install_package(f"git+{clone.as_uri()}", tmp_path), "--help", cwd=tmp_path
    )
    installed = next(tmp_path.glob("environment/**/site-packages/lsqrepro"))
    with zipfile.ZipFile(wheel) as archive:
        for name in (name for name in archive.namelist() if ".dist-info" not in name):
            installed_bytes = (installed.parent / name).read_bytes()
            assert installed_bytes.splitlines() == archive.read(name).splitlines(), name


@pytest.fixture
def script(tmp_path, monkeypatch):
    """reproduce.py's namespace, in a temporary directory. Calls of pip are recorded, not run."""
    for name in ("reproduce.py", "pyproject.toml", "requirements.lock"):
        shutil.copy(ROOT / name, tmp_path)
    namespace, original_call = runpy.run_path(str(tmp_path / "reproduce.py")), subprocess.call
    namespace["installs"] = []

    def call_without_pip(command, **options):
        if "pip" in command:
            return namespace["installs"].append(command)
        return original_call(
            [*command, "--without-pip"] if "venv" in command else command, **options
        )

    monkeypatch.setattr(subprocess, "call", call_without_pip)
    return namespace


@pytest.mark.skipif(sys.platform == "win32", reason="a shell script stands in for the interpreter")
@pytest.mark.parametrize("creator", ["this Python", "another", "a deleted one"])
def test_venv_is_recreated_only_for_another_interpreter(script, creator):
    script["install_project"]([])
    python, library = script["PYTHON"], script["VENV"] / "library"
    library.touch()
    if creator != "this Python":
        python.unlink()
    if creator == "another":
        fake_version = "import sys; sys.version = '3.99'; exec(sys.argv[2])"
        python.write_text(f'#!/bin/sh\nexec "{sys.executable}" -c "{fake_version}" "$@"\n')
        python.chmod(0o755)
    script["install_project"]([])
    assert len(script["installs"]) == (1 if creator == "this Python" else 2)
    assert library.exists() == (creator == "this Python")
    assert script["is_venv_usable"]()


@pytest.mark.parametrize("used_before", [False, True])
def test_user_venv_is_never_emptied(script, used_before):
    venv.create(script["VENV"], symlinks=sys.platform != "win32")
    (script["VENV"] / "notes.txt").write_text("mine")
    if used_before:
        script["install_project"]([])
    script["PYTHON"].unlink()
    before = sorted(script["VENV"].rglob("*"))
    with pytest.raises(SystemExit, match="Rename or delete it"):
        script["install_project"]([])
    assert sorted(script["VENV"].rglob("*")) == before


def test_every_imported_library_is_declared():
    requirements = [*PROJECT["dependencies"], *itertools.chain(*EXTRAS.values())]
    declared = {Requirement(requirement).name for requirement in requirements}
    source = "\n".join(path.read_text() for path in (ROOT / "lsqrepro").rglob("*.py"))
    modules = set(re.findall(r"^(?:lazy )?(?:import|from) (\w+)", source, re.MULTILINE))
    distributions = packages_distributions()
    imported = {canonicalize_name(distributions[m][0]) for m in modules & distributions.keys()}
    assert "numpy" in imported
    assert imported - declared - {"lsqrepro"} == set()
