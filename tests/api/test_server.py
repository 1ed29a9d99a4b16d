import pytest

from paretostream.api.server import listen
from paretostream.errors import UserError


def test_port_that_is_taken_or_out_of_range_is_refused_in_one_line():
    with listen("127.0.0.1", 0) as taken:
        for port in (taken.getsockname()[1], 70_000):
            with pytest.raises(UserError, match=rf"^cannot listen on .* --port {port}: .*$"):
                listen("127.0.0.1", port)
