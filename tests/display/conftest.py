import numpy as np
import pandas as pd
import pytest


@pytest.fixture
def displayed_markdown(monkeypatch):
    """Capture the Markdown of each displayed output."""
    outputs = []
    monkeypatch.setattr(
        "IPython.display.display", lambda data, **_: outputs.append(data.get("text/markdown", ""))
    )
    return outputs


@pytest.fixture
def make_scaled_frame():
    """Return a factory of tables whose columns have a given offset and scales."""

    def make_frame(offset=0.0, scale=1.0, y_scale=1.0):
        rng = np.random.RandomState(0)
        t = rng.uniform(0, 1e4, 300)
        x = rng.normal(size=300)
        y = 20 + 1.234567e-4 * t + x + rng.normal(0, 0.1, 300)
        return pd.DataFrame({"t": t + offset, "x": x * scale, "y": y * y_scale})

    return make_frame
