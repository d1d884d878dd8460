import sys

import pytest

from tests.faults import forked


@pytest.fixture(scope="session")
def call():
    """Run commands under a fault, as `forked.command_line` does."""
    if sys.platform != "linux":
        pytest.skip("the faults are made with Linux's own calls")
    with forked.command_line() as run:

        def run_or_skip(*arguments, **fault):
            ended = run(*arguments, **fault)
            if ended.status == forked.NOT_ALLOWED:
                pytest.skip("this system allows no user namespaces")
            return ended

        yield run_or_skip
