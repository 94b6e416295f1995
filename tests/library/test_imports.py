import subprocess
import sys


def test_opening_a_library_imports_nothing_that_only_some_work_needs(tmp_path):
    script = (
        "import sys, imgsom; imgsom.Library(sys.argv[1]).close();"
        " heavy = 'scipy.sparse scipy.special scipy.linalg numba skimage onnxruntime matplotlib'"
        " ' jinja2 pandas psutil'.split();"
        " print(*set(heavy) & set(sys.modules))"
    )
    assert subprocess.check_output([sys.executable, "-c", script, tmp_path]).strip() == b""
