import os

import pytest
from support.provider_replies import KEY

from stridelab.models.providers import PROVIDERS


@pytest.fixture(autouse=True)
def no_real_provider(monkeypatch, tmp_path):
    """Keep the developer's own keys, addresses and `.env` out of these tests."""
    for prefix, provider in PROVIDERS.items():
        own = (*provider.key_variables, *provider.url_variables, f"{prefix.upper()}_EXTRA_HEADERS")
        for variable in (*own, *provider.account_variables, *provider.region_variables):
            monkeypatch.delenv(variable, raising=False)
    for variable in [name for name in os.environ if name.startswith("AWS_")]:
        monkeypatch.delenv(variable)
    monkeypatch.setenv("AWS_EC2_METADATA_DISABLED", "true")
    for variable in ("AWS_CONFIG_FILE", "AWS_SHARED_CREDENTIALS_FILE"):
        monkeypatch.setenv(variable, os.devnull)
    (tmp_path / ".env").touch()
    monkeypatch.chdir(tmp_path)


@pytest.fixture
def keys(no_real_provider, monkeypatch):
    for provider in PROVIDERS.values():
        if provider.hosted:
            monkeypatch.setenv(provider.key_variables[0], KEY)
