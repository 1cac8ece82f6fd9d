import json
from pathlib import Path

import pytest

from workbench.datasets.load import load_dataset


@pytest.fixture
def load(tmp_path):
    """Save a JSON value as mine.json, and read that as a dataset."""

    def load(document):
        path = tmp_path / "mine.json"
        path.write_text(json.dumps(document))
        return load_dataset(str(path), tmp_path)

    return load


@pytest.fixture(scope="module")
def kiln():
    return load_dataset(str(Path(__file__).parents[2] / "data/examples/every-key.json"), Path())


@pytest.fixture
def read(tmp_path):
    return lambda path: load_dataset(str(path), tmp_path / "data")
