"""The flags of perch script and perch evlist; test_like_perf.py compares their layouts."""

import perfdata as pd
import pytest
from harness import PERCH, perch, run
from perfdata import Event, Recording, save


@pytest.fixture(autouse=True)
def recording(folder):
    r = Recording([Event("cycles", 0), Event("cpu-clock", fields=pd.USUAL_FIELDS & ~pd.CPU)])
    save(r.as_file(r.comm("app"), r.sample(1000), r.sample(2000, event=1)))


@pytest.mark.parametrize(
    "fields, words",
    [
        (["tid", "+comm", "-tid"], "app app"),
        (["+pid", "period"], "7 7"),
        (["hw:cpu", "sw:period"], "[003] 7"),
        (["event", "hw:"], "cpu-clock:"),
    ],
)
def test_later_lists_change_earlier_ones(fields, words):
    assert perch("script", *(f"--fields={list}" for list in fields)).stdout.split() == words.split()


@pytest.mark.parametrize(
    "fields, words",
    [
        ("comm,nonsense", "there is no field 'nonsense'"),
        ("comm,+pid", "either every field has a + or -"),
        ("", "empty"),
        ("+cpu", "cpu-clock: its samples have no 'cpu' field"),
    ],
)
def test_fields_that_cannot_be_printed(fields, words):
    assert words in perch("script", "-F", fields, status=2).stderr


def test_a_full_disk_is_an_error():
    with open("/dev/full", "w") as full:
        assert "cannot write" in run(PERCH, "script", stdout=full, status=2).stderr


def test_events_as_json():
    first, second = perch("evlist", "--json").json["events"]
    assert (first["name"], first["leader"], second["leader"]) == ("cycles", 0, 1)
    assert first["attributes"]["sample_freq"] == 1000
    assert second["attributes"]["sample_type"] == "IP|TID|TIME|CALLCHAIN|PERIOD|IDENTIFIER"
