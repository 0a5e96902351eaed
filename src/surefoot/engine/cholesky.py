"""Cholesky factors and inverses. SciPy's wrappers of these routines would stop other threads."""

import ctypes
from collections.abc import Callable
from functools import cache

import numpy as np
from numba.extending import get_cython_function_address

from surefoot.arrays import Floats

JITTER = 1e-12  # for each row, of the largest diagonal entry: more than rounding can take away


@cache
def _routine(library: str, name: str, n_arguments: int) -> Callable[..., None]:
    address = get_cython_function_address(f"scipy.linalg.cython_{library}", name)
    return ctypes.CFUNCTYPE(None, *[ctypes.c_void_p] * n_arguments)(address)


def _call(library: str, routine: str, *arguments: object) -> None:
    _routine(library, routine, len(arguments))(*arguments)


def _in_place(routine: str, matrix: Floats, *flags: bytes) -> None:
    """Run a LAPACK routine on the lower triangle of a square matrix in Fortran's order."""
    n, failure = ctypes.byref(ctypes.c_int(len(matrix))), ctypes.c_int()
    _call("lapack", routine, b"L", *flags, n, matrix.ctypes.data, n, ctypes.byref(failure))
    if failure.value:
        raise np.linalg.LinAlgError("The covariance is not positive definite.")


def cholesky(matrix: Floats, diagonal: Floats | float) -> Floats:
    """The factor of the symmetric `matrix` plus `diagonal`, which it overwrites.

    Only the lower triangle of the result has meaning.
    """
    factor = np.asfortranarray(matrix.T, np.float64)
    np.einsum("ii->i", factor)[:] += diagonal + JITTER * len(factor) * factor.diagonal().max()
    _in_place("dpotrf", factor)
    return factor


def inverse_of(factor: Floats) -> Floats:
    """The inverse of the matrix that has this `cholesky` factor."""
    _in_place("dpotri", lower := np.array(factor, np.float64, order="F"))
    return np.where(np.tri(len(lower), dtype=np.bool_).T, lower.T, lower)


def whitening(factor: Floats) -> Floats:
    """The inverse of a `cholesky` factor itself."""
    _in_place("dtrtri", lower := np.array(factor, np.float64, order="F"), b"N")
    return lower


def whitened(lower: Floats, rows: Floats) -> Floats:
    """`rows` times the transpose of a `whitening`. They may be overwritten."""
    rows = np.ascontiguousarray(rows, np.float64).reshape(-1, len(lower))
    n, m = (ctypes.byref(ctypes.c_int(size)) for size in rows.shape)
    one = ctypes.byref(ctypes.c_double(1))
    _call(
        "blas",
        "dtrmm",
        b"L",
        b"L",
        b"N",
        b"N",
        m,
        n,
        one,
        lower.ctypes.data,
        m,
        rows.ctypes.data,
        m,
    )
    return rows
