"""Which engine a cluster runs, and what its provider allows."""

from dataclasses import dataclass

from ddrerank.errors import StoreError
from ddrerank.stores.engine.transport import EngineError, Transport


@dataclass(frozen=True)
class Flavour:
    is_opensearch: bool
    is_serverless: bool  # Elastic Cloud Serverless sets shards, replicas and merges itself.
    version: tuple[int, ...] | None  # None where the cluster does not tell its real one.

    @property
    def engine(self) -> str:
        return "OpenSearch" if self.is_opensearch else "Elasticsearch"

    @classmethod
    def of(cls, transport: Transport) -> "Flavour":
        try:
            hello = transport.request("GET", "/")
        except EngineError as error:
            if error.status != 404:
                raise
            raise StoreError(
                f"{error} Amazon OpenSearch Serverless answers so, and cannot hold ddrerank's "
                f"indices. Use a managed domain or a folder; `personalize` works from either."
            ) from None
        version = hello.get("version", {})
        says_opensearch = version.get("distribution") == "opensearch"
        # In compatibility mode, Amazon's OpenSearch poses as Elasticsearch 7.10.2.
        is_posing = not says_opensearch and "OpenSearch" in hello.get("tagline", "")
        is_serverless = version.get("build_flavor") == "serverless"
        number = tuple(map(int, str(version.get("number", "0.0")).split(".")[:2]))
        return cls(
            says_opensearch or is_posing,
            is_serverless,
            None if is_posing or is_serverless else number,
        )
