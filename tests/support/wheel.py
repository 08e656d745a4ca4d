import subprocess
import sys
import sysconfig
import venv
from pathlib import Path

ROOT = Path(__file__).parents[2]
UV = Path(sys.executable).with_name("uv")


def install_wheel(folder):
    """A wheel, built from the source distribution, in an environment that borrows only our dependencies."""
    subprocess.run([UV, "build", "--quiet", "--python", sys.executable, "--out-dir", folder, ROOT], check=True)
    venv.create(folder / "env", symlinks=True)
    [wheel], [packages] = folder.glob("*.whl"), folder.glob("env/lib/*/site-packages")
    install = [UV, "pip", "install", "--quiet", "--no-deps", "--compile-bytecode"]
    subprocess.run([*install, "--python", folder / "env/bin/python", wheel], check=True)
    assert {path.name.partition("-")[0] for path in packages.iterdir()} == {"weirkeep"}
    (packages / "borrowed.pth").write_text(sysconfig.get_path("purelib"))
    return folder / "env/bin/weirkeep"
