"""What perch does before any command runs."""

import re

import pytest
from harness import perch


@pytest.mark.parametrize("as_nobody", [False, True])
def test_version(as_nobody):
    assert re.fullmatch(r"perch.* \d+\.\d+\.\d+\n", perch("--version", as_nobody=as_nobody).stdout)


def test_an_unknown_command_is_named():
    assert "frobnicate" in perch("frobnicate", status=2).stderr
