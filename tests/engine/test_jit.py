import os
import shutil
import subprocess
import sys
from pathlib import Path

from entempo_engine.numerics import jit

CALLEE = "from entempo_engine.numerics.jit import kernel\n@kernel\ndef inner():\n    return {}\n"
CALLER = """
from entempo_engine.callee import inner
from entempo_engine.numerics.jit import kernel
@kernel
def outer():
    return inner()
print(outer(), sum(outer.stats.cache_hits.values()))
"""


def test_a_kernel_is_cached_until_a_callee_in_another_file_changes(tmp_path):
    package = tmp_path / "entempo_engine"
    (package / "numerics").mkdir(parents=True)
    (package / "__init__.py").touch()
    shutil.copy(Path(jit.__file__), package / "numerics")
    (package / "caller.py").write_text(CALLER)

    def answer_and_hits(value):
        (package / "callee.py").write_text(CALLEE.format(value))
        command = [sys.executable, "-B", "-m", "entempo_engine.caller"]
        environment = os.environ | {"XDG_CACHE_HOME": str(tmp_path)}
        return subprocess.check_output(command, cwd=tmp_path, env=environment, text=True).split()

    assert [answer_and_hits(value) for value in (1, 1, 2)] == [["1", "0"], ["1", "1"], ["2", "0"]]
