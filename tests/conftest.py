import os
import tempfile
from pathlib import Path

# Before anything is imported: tests never touch the user's own folders or desktop settings.
_HOME = tempfile.TemporaryDirectory(prefix="studio-tests-")
for _kind in ("DATA", "CONFIG", "CACHE"):
    os.environ[f"XDG_{_kind}_HOME"] = f"{_HOME.name}/{_kind}"
    os.mkdir(f"{_HOME.name}/{_kind}")
os.environ["PYTHON_KEYRING_BACKEND"] = "keyring.backends.null.Keyring"
for _key in ("STUDIO_API_KEY", "OPENAI_API_KEY"):
    os.environ.pop(_key, None)
os.environ["QT_QPA_PLATFORM"] = "xcb"
# Threads that wait for each other by spinning take minutes on a busy machine.
os.environ["OPENBLAS_NUM_THREADS"] = os.environ["OMP_NUM_THREADS"] = "1"

import pytest  # noqa: E402
from hypothesis import settings  # noqa: E402

from studio.app.studio import Studio  # noqa: E402
from studio.core.workcell import load_workcell  # noqa: E402
from studio.motion.robot import load_robot  # noqa: E402
from studio.project.folder import Project  # noqa: E402
from studio.project.starter import STARTER  # noqa: E402
from studio.ui import opengl  # noqa: E402
from tests.vpi.server import Server  # noqa: E402

opengl.prepare()
settings.register_profile("quick", max_examples=30, derandomize=True, deadline=None, database=None)
settings.load_profile("quick")


@pytest.fixture(scope="session")
def cell():
    return load_workcell()


@pytest.fixture(scope="session")
def robot(cell):
    return load_robot(cell.robot)


@pytest.fixture(scope="session")
def mug_skill():
    return Project(STARTER).skill("mug-on-rack")


@pytest.fixture
def studio():
    made = Studio()
    yield made
    made.close()


@pytest.fixture(scope="session")
def test_data():
    folder = os.environ.get("STUDIO_TEST_DATA")
    if not folder or not Path(folder).is_dir():
        pytest.skip("third-party test data is not in the repository; set STUDIO_TEST_DATA to it")
    return Path(folder)


@pytest.fixture
def server():
    made = Server()
    yield made
    made.close()
