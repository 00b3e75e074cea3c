import re

import pytest

from tests.running import serving, wait_until


@pytest.fixture(scope="session")
def demo(tmp_path_factory):
    """A client of `lookalike demo`, with its data directory as `home` and the `token` that it printed."""
    home = tmp_path_factory.mktemp("demo")
    with serving(command="demo", env={"XDG_DATA_HOME": str(home)}) as client:
        client.home, client.token = home, wait_until(lambda: re.search(r"#token=(\S+)", client.log()))[1]
        yield client
