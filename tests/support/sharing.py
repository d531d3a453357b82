"""Training each of the usual models once for all the workers of a test run."""

import os
from functools import cache, wraps
from pathlib import Path

from filelock import FileLock

from realtime_spd import load_model, save_model

FOLDER = "REALTIME_SPD_TEST_MODELS"


def shared_model(build):
    """Whichever worker asks first builds the model, and the others load it."""

    @cache
    @wraps(build)
    def shared(*arguments):
        path = Path(os.environ[FOLDER], "-".join(map(str, (build.__name__, *arguments))) + ".npz")
        with FileLock(f"{path}.lock"):
            if not path.exists():
                save_model(build(*arguments), path)
        return load_model(path)

    return shared
