"""Personal search for Amundsen's search service. docs/hosts.md says how to install it."""

from functools import cache

from elasticsearch_dsl import MultiSearch, Search
from flask import current_app, request
from search_service import config, create_app
from search_service.proxy import get_proxy_client
from search_service.proxy.es_proxy_utils import Resource
from search_service.proxy.es_proxy_v2_1 import ElasticsearchProxyV2_1

import ddrerank

# Amundsen's frontend sets this, so only the frontend may be able to reach the service.
USER_HEADER = "X-Amundsen-User"


@cache
def ranker():
    """It shares Amundsen's client, and so its cluster and credentials."""
    return ddrerank.Ranker(get_proxy_client().elasticsearch)


class PersonalProxy(ElasticsearchProxyV2_1):
    def execute_multisearch_query(self, multisearch):
        personal = MultiSearch(using=self.elasticsearch)
        for search in multisearch:
            personal = personal.add(self.personalized(search))
        return super().execute_multisearch_query(personal)

    def personalized(self, search):
        tables = self.get_index_alias_for_resource(Resource.TABLE)
        if search._index != [tables]:
            return search
        user = request.headers.get(USER_HEADER) or None
        body = ranker().personalize(user, search.to_dict(), "key.keyword", index=tables)
        current_app.logger.debug("Not personalised: %s", body.reason)
        # As extras, since Search.from_dict would parse the query and drop what it does not know.
        return Search(index=tables).extra(**body)


class PersonalConfig(config.LocalConfig):
    ES_PROXY_CLIENT = f"{__name__}.PersonalProxy"
    SWAGGER_ENABLED = False


def application():
    app = create_app(config_module_class=f"{__name__}.PersonalConfig")

    @app.post("/clicks")
    def click():
        """The frontend calls this when a user opens a table."""
        query = request.json.get("query")
        user, action = request.headers[USER_HEADER], "search" if query else "click"
        ranker().record(user, request.json["key"], action, query)
        return "", 204

    @app.errorhandler(ddrerank.DdrerankError)
    def refused(error):
        return {"message": str(error)}, 400 if isinstance(error, ddrerank.InputError) else 503

    return app
