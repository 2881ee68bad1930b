"""What only the Node.js library has to get right."""

import pytest
from arena import PLAYER


@pytest.mark.parametrize("library", ["node"], indirect=True)
def test_calls_that_overlap_may_reuse_an_array(client):
    client.step(spawn=[PLAYER])
    ticks = client.overlap(body=2, distances=[1, 10, 100])
    assert [tick["moved"] for tick in ticks] == [[[2, 2, 0]], [[2, 22, 0]], [[2, 222, 0]]]
