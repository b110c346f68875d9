"""A small dbt project, with its commits."""

import json
import os
import subprocess
from pathlib import Path


def node(kind, name, schema, *upstream, **others):
    facts = {"resource_type": kind, "name": name, "database": "prod", "schema": schema}
    files = {"original_file_path": f"models/{name}.sql", "depends_on": {"nodes": upstream}}
    return facts | files | others


SOURCES = {
    "source.p.shop.customer": node("source", "customer", "lake", source_name="shop"),
    "source.p.shop.order": node("source", "order", "lake", source_name="shop", identifier="o_raw"),
}
NODES = {
    "model.p.stg_customer": node("model", "stg_customer", "dev", "source.p.shop.customer"),
    "model.p.joined": node(
        "model", "joined", "dev", "model.p.stg_customer", config={"materialized": "ephemeral"}
    ),
    "model.p.shop__customers": node(
        "model",
        "shop__customers",
        "marts",
        "model.p.joined",
        alias="customers_all",
        tags=["gold"],
        group="growth",
        columns={"ltv": {"description": "Lifetime spending"}},
    ),
    "model.p.old_sales": node("model", "old_sales", "marts", deprecation_date="2020-01-01"),
    **{
        f"model.p.sales.v{n}": node(
            "model", "sales", "marts", alias=f"sales_v{n}", version=n, latest_version=2
        )
        | {"meta": {"owner": "eva"}, "original_file_path": f"models/sales_v{n}.sql"}
        for n in (1, 2, 3)
    },
}


def write_project(folder):
    metadata = {"dbt_schema_version": "/dbt/manifest/v12.json", "adapter_type": "snowflake"}
    groups = {"group.p.growth": {"name": "growth", "owner": {"email": "growth@x.org"}}}
    manifest = {"metadata": metadata, "nodes": NODES, "sources": SOURCES, "groups": groups}
    for name in ("target", "models", "macros"):
        Path(folder, name).mkdir(parents=True)
    Path(folder, "dbt_project.yml").write_text("name: p")
    Path(folder, "target/manifest.json").write_text(json.dumps(manifest))
    return f"{folder}/target/manifest.json"


def commit(author, *files, renaming=()):
    """In the repository of the working directory."""
    who = {f"GIT_{role}_{f}": author for role in ("AUTHOR", "COMMITTER") for f in ("NAME", "EMAIL")}
    for file in files:
        with Path(file).open("a") as opened:
            opened.write(f"-- {file} by {author}\n")
    steps = [["init"], *[["mv", *renaming]] * bool(renaming), ["add", "."], ["commit", "-m", "x"]]
    for step in steps:
        subprocess.run(["git", *step], env=os.environ | who, check=True, capture_output=True)
