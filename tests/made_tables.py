"""Tables for the tests, in each format."""

import duckdb
import numpy as np
import pandas as pd


def write_table(table, path):
    suffixes = path.suffixes
    if ".parquet" in suffixes:
        duckdb.from_df(table).write_parquet(str(path))
    elif ".xlsx" in suffixes:
        table.to_excel(path, index=False)
    elif {".json", ".jsonl"} & set(suffixes):
        table.to_json(path, orient="records", lines=".jsonl" in suffixes, double_precision=15)
    else:
        table.to_csv(path, index=False, sep="\t" if ".tsv" in suffixes else ",")
    return path


def said(source):
    return " ".join(source.notes)


def passengers(rows=60):
    """A gap, a category with gaps, a name and a caption. The port decides the class."""
    random = np.random.default_rng(0)
    port = np.arange(rows) % 3
    table = pd.DataFrame(
        {
            "name": [f"Person number{i}" for i in range(rows)],
            "age": random.uniform(1, 80, rows).round(1),
            "port": np.array(["Cork", "Cherbourg", "Southampton"])[port],
            "deck": random.choice(["A", "B", None], rows),
            "description": [f"{random.choice(['tall', 'short'])} one, {i}" for i in range(rows)],
            "label": np.array(list("abc"))[(port + (np.arange(rows) < 3)) % 3],
        }
    )
    table.loc[::7, "age"] = np.nan
    return table
