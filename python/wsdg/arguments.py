"""Check the arguments of a fit once, so that nothing further in needs to."""

import unicodedata
import warnings
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse
from sklearn.utils import check_array
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import column_or_1d, validate_data

from wsdg.features.blocks import blocks
from wsdg.features.training import Training

MAX_CLASSES = 5000
MAX_DOMAINS = 1000
_TAGS = list | tuple | set


def check_features(estimator: Any, X: Any, *, reset: bool) -> Any:
    """A dense or CSR matrix of finite numbers, in the user's own memory where it can be."""
    X = _as_numbers(X)
    if isinstance(X, pd.DataFrame):
        _check_numeric_columns(X)
    if sparse.issparse(X) and X.format in ("csr", "csc"):
        X.check_format(full_check=True)
    X = validate_data(estimator, X, reset=reset, accept_sparse="csr", ensure_all_finite=False)
    if X.dtype.kind not in "biuf":
        raise ValueError(f"X must hold numbers, not {X.dtype}.")
    if X.dtype.kind == "f":
        _check_finite(X, "X")
    return X


def check_training(
    X: Any,
    y: Any,
    sample_weight: Any,
    bags: Any,
    domains: Any,
    privileged: Any,
    verified: Any,
    least_classes: int = 2,
) -> tuple[Training, np.ndarray]:
    """The rows of positive weight, and every row's label as it was given."""
    n_rows = X.shape[0]
    y = _check_labels(y, n_rows)
    weights = _check_weights(sample_weight, n_rows)
    index = np.flatnonzero(weights)
    labels, classes = pd.factorize(y[index], sort=True)
    if len(classes) < least_classes:
        raise ValueError(f"y has only one class, {classes[0]!r}; a classifier needs at least 2.")
    if len(classes) > MAX_CLASSES:
        raise ValueError(
            f"y has {len(classes):,} classes, and the limit is {MAX_CLASSES:,}. Is it an id column?"
        )
    _warn_of_odd_labels(classes.tolist())
    training = Training(
        X,
        index,
        labels,
        np.asarray(classes, y.dtype),
        weights[index],
        None if bags is None else _check_bags(bags, y, index, labels),
        None if domains is None else _check_domains(domains, n_rows, index),
        None if privileged is None else _check_privileged(privileged, n_rows, index),
        None if verified is None else check_verified(verified, n_rows)[index],
    )
    return training, y


def _as_numbers(X: Any) -> Any:
    """An array in place of a tensor, or of a data frame's columns of vectors."""
    library = type(X).__module__.partition(".")[0]
    if library == "torch":
        X = X.detach().cpu()
        return (X.float() if X.is_floating_point() and X.element_size() < 4 else X).numpy()
    if library in ("pandas", "polars"):
        columns = [X] if len(X.shape) == 1 else [X[name] for name in X.columns]
        if len(X) and any(
            np.ndim(np.asarray(column[:1])[0]) for column in columns if len(column.shape) == 1
        ):
            return np.column_stack([_vectors(column) for column in columns])
    return X


def _vectors(column: Any) -> np.ndarray:
    values = np.asarray(column)
    try:
        values = np.stack(list(values)) if values.dtype == object else values
        if values.dtype.kind in "biuf" and values.ndim <= 2:
            return values
    except ValueError:
        pass
    raise ValueError(f"X's column {column.name!r} must hold numbers, or vectors of one length.")


def _warn_of_odd_labels(classes: list) -> None:
    """Labels that are learnt as given, though they were probably not meant as classes."""
    if all(isinstance(label, str) for label in classes):
        seen: dict[str, str] = {}
        for label in classes:
            plain = " ".join(unicodedata.normalize("NFKC", label).split())
            if seen.setdefault(plain, label) != label:
                message = (
                    f"The labels {seen[plain]!r} and {label!r} look the same, but are two "
                    "classes here. If they are one, give them one spelling."
                )
                warnings.warn(message, stacklevel=5)
                break
    numbers = pd.to_numeric(pd.Series(classes), errors="coerce").astype(float)
    if numbers[numbers < 0].tolist() == [-1] and len(classes) > 2 and numbers.notna().all():
        message = (
            "The label -1 is learnt as a class. If it means that a row has no label, leave those "
            "rows out, or give them a sample_weight of 0 to have labels suggested for them."
        )
        warnings.warn(message, stacklevel=5)


def _check_numeric_columns(frame: pd.DataFrame) -> None:
    for name, column in frame.select_dtypes(exclude=["number", "bool"]).items():
        if column.dtype.kind == "M" or pd.to_numeric(column, errors="coerce").isna().any():
            raise ValueError(f"X's column {name!r} does not hold numbers: drop it or encode it.")


def _check_finite(matrix: Any, name: str) -> None:
    values = matrix.data[:, None] if sparse.issparse(matrix) else matrix
    for block in blocks(*values.shape):
        finite = np.isfinite(values[block])
        if not finite.all():
            row, column = np.argwhere(~finite)[0] + (block.start, 0)
            kind = "NaN" if np.isnan(values[row, column]) else "infinity"
            if sparse.issparse(matrix):
                row, column = np.searchsorted(matrix.indptr, row, "right") - 1, matrix.indices[row]
            raise ValueError(f"{name} contains {kind} in row {row}, column {column} (from 0).")


def _check_length(length: int, n_rows: int, name: str) -> None:
    if length != n_rows:
        raise ValueError(
            f"X and {name} have inconsistent numbers of samples: X has {n_rows} rows, and {name} "
            f"has {length}."
        )


def _column(values: Any, n_rows: int, name: str, *, complete: bool = True) -> np.ndarray:
    """One value a row. A list goes through pandas, which keeps NaN among strings as NaN."""
    column = np.asarray(pd.Series(values) if isinstance(values, list | tuple) else values)
    if column.ndim != 1:
        raise ValueError(f"{name} must have one value for each row; got shape {column.shape}.")
    _check_length(len(column), n_rows, name)
    if complete and pd.isna(column).any():
        raise ValueError(f"{name} is missing (None or NaN) in row {pd.isna(column).argmax()}.")
    return column


def _check_labels(y: Any, n_rows: int) -> np.ndarray:
    if y is None:
        raise ValueError("WSDGClassifier requires y to be passed, but the target y is None.")
    if np.asarray(y).ndim == 2:
        y = column_or_1d(y, warn=True)
    y = _column(y, n_rows, "y")
    if y.dtype == object:
        kind = pd.api.types.infer_dtype(y)
        if kind in ("integer", "boolean", "floating"):
            y = np.array(y.tolist())
        elif kind != "string":
            raise ValueError(f"Unknown label type: y must be all text or all integers, not {kind}.")
    if y.dtype.kind == "f":
        _check_finite(y[:, None], "y")
    if y.dtype.kind not in "biuUO":
        check_classification_targets(np.tile(pd.unique(y), 3))  # tiled: few rows a class is fine
    return y


def _check_weights(sample_weight: Any, n_rows: int) -> np.ndarray:
    if sample_weight is None:
        return np.ones(n_rows)
    weights = _column(sample_weight, n_rows, "sample_weight").astype(float)
    bad = ~np.isfinite(weights) | (weights < 0)
    if bad.any():
        raise ValueError(f"sample_weight is negative or infinite in row {bad.argmax()}.")
    if not weights.any():
        raise ValueError("sample_weight is zero for every row: at least one must be non-zero.")
    return weights


def _check_bags(bags: Any, y: np.ndarray, index: np.ndarray, labels: np.ndarray) -> np.ndarray:
    codes, names = pd.factorize(_column(bags, len(y), "bags")[index])
    first = np.unique(codes, return_index=True)[1][codes]
    mixed = labels != labels[first]
    if mixed.any():
        one, other = index[first[mixed.argmax()]], index[mixed.argmax()]
        raise ValueError(
            f"Bag {names[codes[mixed.argmax()]]} has two labels: {y[one]} in row {one} and "
            f"{y[other]} in row {other}. All rows with the same id in bags must share a label."
        )
    return codes


def _check_domains(domains: Any, n_rows: int, index: np.ndarray) -> np.ndarray:
    if np.ndim(domains) != 2:
        codes, names = pd.factorize(_column(domains, n_rows, "domains")[index], sort=True)
        if len(names) > MAX_DOMAINS:
            raise ValueError(f"domains has {len(names):,} ids, and the limit is {MAX_DOMAINS:,}.")
        return np.eye(len(names))[codes]
    matrix = check_array(domains, dtype=float, input_name="domains")
    _check_length(len(matrix), n_rows, "domains")
    bad = (matrix < 0).any(axis=1) | ~matrix.any(axis=1)
    if bad.any():
        raise ValueError(f"domains has a negative weight, or only zeros, in row {bad.argmax()}.")
    return matrix[index] / matrix[index].sum(axis=1, keepdims=True)


def _check_privileged(privileged: Any, n_rows: int, index: np.ndarray) -> Any:
    if isinstance(privileged, pd.DataFrame) and privileged.select_dtypes(["number", "bool"]).empty:
        privileged = privileged.astype("string").fillna("").agg(" ".join, axis=1)
    if isinstance(privileged, list | tuple | pd.Series) and _holds_tags(privileged):
        privileged = [" ".join(tags) if isinstance(tags, _TAGS) else tags for tags in privileged]
    listed = isinstance(privileged, list | tuple) and not any(map(np.ndim, privileged[:1]))
    if listed or np.ndim(privileged) < 2:
        column = _column(privileged, n_rows, "privileged", complete=False)[index]
        texts = np.where(pd.isna(column), "", column.astype(object)).tolist()
        if not all(isinstance(text, str) for text in texts):
            raise ValueError("privileged must be one string a row, or a two-dimensional matrix.")
        return texts
    matrix = check_array(
        privileged, accept_sparse="csr", ensure_all_finite=False, input_name="privileged"
    )
    _check_length(matrix.shape[0], n_rows, "privileged")
    if not sparse.issparse(matrix):
        absent = np.isnan(matrix).all(axis=1, keepdims=True)  # a row of NaN has no text
        if absent.any():
            matrix = np.where(absent, 0 if absent.all() else matrix[~absent[:, 0]].mean(0), matrix)
    _check_finite(matrix, "privileged")
    return matrix if len(index) == n_rows else matrix[index]


def _holds_tags(rows: Any) -> bool:
    first = next((tags for tags in rows if isinstance(tags, _TAGS) and len(tags)), [None])
    return isinstance(next(iter(first)), str)


def check_verified(verified: Any, n_rows: int) -> np.ndarray:
    column = pd.Series(_column(verified, n_rows, "verified", complete=False), dtype=object)
    known = column.notna().to_numpy()
    bad = known & ~column.isin([True, False]).to_numpy()
    if bad.any():
        raise ValueError(
            f"verified must be True, False or unknown (None or NaN); row {bad.argmax()} is "
            f"{column[bad.argmax()]!r}."
        )
    return np.where(known, column.isin([True]), np.nan)
