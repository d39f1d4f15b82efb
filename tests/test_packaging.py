import tomllib

from support import ROOT


def test_every_folder_of_code_is_packaged():
    setuptools = tomllib.loads((ROOT / "pyproject.toml").read_text())["tool"]["setuptools"]
    folders = {
        ".".join([package, *module.parent.relative_to(ROOT / home).parts])
        for package, home in setuptools["package-dir"].items()
        for pattern in ("*.py", "*.js")
        for module in (ROOT / home).rglob(pattern)
    }
    assert set(setuptools["packages"]) == folders
