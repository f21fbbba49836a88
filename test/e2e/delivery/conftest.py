import pytest
from delivery import BUILD
from lsp import Client


@pytest.fixture
def editor(tmp_path):
    client = Client(BUILD / "bin/cuda-tidy-clangd", tmp_path)
    yield client
    client.close()
