"""The paper's data (UCI's Combined Cycle Power Plant table), and the synthetic tables."""

import hashlib
import os
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
lazy import pooch
lazy import requests
lazy from urllib3.exceptions import MaxRetryError

from lsqrepro.errors import InputError
from lsqrepro.numerics.arrays import Array
from lsqrepro.resources import DATA, INSTALLED, ROOT

CCPP_URL = "https://archive.ics.uci.edu/static/public/294/data.csv"
CCPP_SHA256 = "3c1fc11025f8424f8d95802d8b7086dffd3f73a552c6dcab3d973620986194b2"
LOCAL_COPIES = (DATA / "ccpp.csv", ROOT.parent / "shared" / "data" / "ccpp.csv")
CCPP_SHAPE = (9568, 5)
CCPP_UNITS = {"AT": "°C", "V": "cm Hg", "AP": "mbar", "RH": "%", "PE": "MW"}

_TIMEOUTS = (4, 60)  # seconds to connect, and to wait for a slow server
_NAMES_BY_MAXIMUM = ("AT", "V", "RH", "PE", "AP")
# Hashes of the values, rounded to _DECIMALS, with the columns in that order.
_SORTED_ROWS_SHA256 = "374fd5f15fa3d0090a7274712201b63f1d4eb71fdb437fc6e5c70e0b10de9f1a"
_UCI_ORDER_SHA256 = "e98f1899510cf598c082920c443574b23d271233d4704e29919233cac6b5a881"
_DECIMALS = 9  # removes the rounding errors of a workbook


class DownloadError(InputError):
    """There is no local copy of the CCPP data, and the download failed."""


def load_ccpp(read_values: Callable[[Path], Array] | None = None) -> pd.DataFrame:
    """Load the CCPP data, and check that they are the paper's rows in UCI's order.

    Parameters
    ----------
    read_values : callable, optional
        Reads the numeric columns of a local copy that is not byte for byte UCI's CSV file.
        By default, such a copy is rejected.

    Returns
    -------
    DataFrame of shape (9568, 5)
        With the columns AT, V, AP, RH and PE.
    """
    path = locate_ccpp()
    if hashlib.sha256(path.read_bytes()).hexdigest() == CCPP_SHA256:
        return pd.DataFrame(np.loadtxt(path, delimiter=",", skiprows=1), columns=list(CCPP_UNITS))
    try:
        values = read_values(path) if read_values else np.empty(0)
    except InputError as error:
        raise InputError(f"{path} is not a readable copy of the CCPP data: {error.cause}") from None
    names, in_uci_order = identify_ccpp(values)
    if not in_uci_order:
        problem = "holds the CCPP rows in another order" if names else "does not hold the CCPP rows"
        raise InputError(
            f"{path} {problem}. Replace it with {CCPP_URL}, or read it as a table of your own.",
            ("data", str(path)),
        )
    return pd.DataFrame(values.round(_DECIMALS), columns=names)[list(CCPP_UNITS)]


def locate_ccpp() -> Path:
    """Return the path of a local copy of the CCPP data, which `load_ccpp` validates.

    Returns
    -------
    Path
        The first that exists of $LSQREPRO_CCPP, `LOCAL_COPIES` and the user's cache. If none
        does, UCI's file is downloaded into the cache, and its checksum verified.

    Raises
    ------
    DownloadError
        If the download fails.
    """
    if variable := os.environ.get("LSQREPRO_CCPP"):
        path = Path(variable).expanduser().absolute()
        if not path.is_file():
            raise InputError(f"LSQREPRO_CCPP names {path}, which is not a file.")
        return path
    for path in LOCAL_COPIES:
        if path.is_file():
            return path
    cache_path = pooch.os_cache("lsqrepro") / "ccpp.csv"
    return cache_path if cache_path.is_file() else _download_ccpp(cache_path)


def _download_ccpp(path: Path) -> Path:
    pooch.get_logger().setLevel("WARNING")  # its log would appear in the notebooks' outputs
    files = {"registry": {path.name: CCPP_SHA256}, "urls": {path.name: CCPP_URL}}
    try:
        cache = pooch.Pooch(path.parent, "", retry_if_failed=3, **files)
        return Path(cache.fetch(path.name, downloader=_download_file))
    except OSError as error:
        response = getattr(error, "response", None)
        cause = type(error).__name__ if response is None else f"HTTP status {response.status_code}"
        if "CERTIFICATE_VERIFY_FAILED" in str(error.__cause__):
            cause = "the server's TLS certificate could not be verified; see REQUESTS_CA_BUNDLE"
        raise DownloadError(
            f"The CCPP data are not on this computer, and the download failed ({cause}). Save "
            f"{CCPP_URL} as {path if INSTALLED else LOCAL_COPIES[0]}, "
            "or set LSQREPRO_CCPP to a copy.",
            ("data", "synthetic"),
        ) from None
    except ValueError:
        raise InputError(
            f"{CCPP_URL} was downloaded, but its checksum is wrong, so it was not kept. "
            "The network may have sent a page of its own, such as one for signing in.",
            ("data", "synthetic"),
        ) from None


def _download_file(url: str, output_file: str, cache: Any) -> None:
    """Download for pooch, which would retry any error of requests, even with no network."""
    try:
        pooch.HTTPDownloader(timeout=_TIMEOUTS)(url, output_file, cache)
    except requests.ConnectionError as error:
        if isinstance(error.args[0], MaxRetryError):  # no connection was ever made
            raise ConnectionError from error
        raise


def identify_ccpp(values: Array) -> tuple[list[str], bool]:
    """Recognize the CCPP data by their values, in any order of rows and columns.

    Parameters
    ----------
    values : ndarray of shape (n_samples, n_columns)

    Returns
    -------
    names : list of str
        UCI's name for each column, or [] for other data.
    in_uci_order : bool
        Whether the rows are in the order of UCI's CSV file.
    """
    if values.shape != CCPP_SHAPE:
        return [], False
    column_order = np.argsort(values.max(axis=0))
    rows = values.T[column_order].round(_DECIMALS).T
    in_uci_order = compute_sha256(rows) == _UCI_ORDER_SHA256
    if not in_uci_order and compute_sha256(rows[np.lexsort(rows.T)]) != _SORTED_ROWS_SHA256:
        return [], False
    return [_NAMES_BY_MAXIMUM[rank] for rank in np.argsort(column_order)], in_uci_order


def compute_sha256(values: Array) -> str:
    """Hash an array as row-major, little-endian float64."""
    return hashlib.sha256(np.ascontiguousarray(values, dtype="<f8").data).hexdigest()


def make_blobs(k: int, seed: int, rows_each: int = 30) -> Array:
    """Simulate isotropic Gaussian clusters whose centres lie on a circle.

    Parameters
    ----------
    k : int
        The number of clusters.
    seed : int
    rows_each : int, default 30

    Returns
    -------
    ndarray of shape (k * rows_each, 2)
    """
    angles = 2 * np.pi * (np.arange(k) + 0.3) / k
    centres = max(k, 3) * np.column_stack([np.cos(angles), np.sin(angles)])
    return np.random.RandomState(seed).normal(np.repeat(centres, rows_each, axis=0))


def make_regimes(seed: int, n: int = 300) -> dict[str, tuple[Array, Array]]:
    """Simulate four mixtures of simple regressions with known latent classes.

    Parameters
    ----------
    seed : int
    n : int, default 300
        The number of rows in each mixture.

    Returns
    -------
    dict of str to (ndarray of shape (n, 2), ndarray of shape (n,))
        Each mixture's [x, y], and the latent class of each row.
    """
    random = np.random.RandomState(seed)
    labels = np.arange(n) % 3
    in_clump = (np.arange(n) % 5 < 2).astype(int)
    uniform_x = random.uniform(-5, 5, n)
    normal_x = random.normal(0, 1, n)
    noise = random.normal(0, 0.4, n)
    slopes = np.array([1.0, -1.0, 0.2])[labels]
    cases = {
        "blobs": (7.0 * labels + normal_x, 6.0 * (labels == 1) + slopes * normal_x, labels),
        "crossing": (uniform_x, slopes * uniform_x, labels),
        "parallel": (uniform_x, uniform_x + 3.0 * labels, labels),
        # This favours the classifier: the band gets three of the four clusters, so the weighted
        # model lies near it, while the clump's many rows shift the pooled fit away from it.
        "band and clump": (np.where(in_clump, normal_x, 5 * uniform_x), -10.0 * in_clump, in_clump),
    }
    return {
        name: (np.column_stack([x, y + noise]), classes) for name, (x, y, classes) in cases.items()
    }


def make_synthetic(n: int = 2000, seed: int = 0) -> pd.DataFrame:
    """Simulate four correlated features, and a target that is mildly nonlinear in the first.

    Parameters
    ----------
    n : int, default 2000
        The number of rows.
    seed : int, default 0

    Returns
    -------
    DataFrame of shape (n, 5)
        With the features A to D and the target Y.
    """
    random = np.random.RandomState(seed)
    a = random.uniform(0, 30, n)
    b = 20 + 0.8 * a + random.normal(0, 4, n)
    c = 100 - 0.3 * a + random.normal(0, 3, n)
    d = random.normal(50, 6, n)
    y = 200 - 3 * a + 0.04 * a**2 - 0.4 * b + 0.2 * c - 0.1 * d + random.normal(0, 2, n)
    return pd.DataFrame({"A": a, "B": b, "C": c, "D": d, "Y": y}).round(3)
