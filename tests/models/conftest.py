import pytest

from stridelab.models.providers import PROVIDERS


@pytest.fixture(autouse=True)
def no_real_provider(monkeypatch, tmp_path):
    """Keep the developer's own keys, addresses and `.env` out of these tests."""
    for provider in PROVIDERS.values():
        for variable in (*provider.key_variables, *provider.url_variables):
            monkeypatch.delenv(variable, raising=False)
    (tmp_path / ".env").touch()
    monkeypatch.chdir(tmp_path)
