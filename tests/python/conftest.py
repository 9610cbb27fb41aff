import pytest


@pytest.fixture
def policy_file(tmp_path):
    def write(text, name="policy.adp"):
        (tmp_path / name).write_text(text)
        return tmp_path / name

    return write
