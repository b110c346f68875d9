-- One row for each user, table and day. ACCESS_HISTORY needs the Enterprise Edition.
-- The count stops at 5, so that a dashboard's refreshes do not drown what people do.
SELECT
    history.user_name AS user_id,
    accessed.value:"objectName"::string AS item_id,
    MIN(history.query_start_time) AS "timestamp",
    LEAST(COUNT(DISTINCT history.query_id), 5) AS "count"
FROM snowflake.account_usage.access_history AS history,
    LATERAL FLATTEN(input => history.direct_objects_accessed) AS accessed
WHERE history.query_start_time >= DATEADD(day, -180, CURRENT_TIMESTAMP())
    AND accessed.value:"objectDomain"::string NOT IN ('FUNCTION', 'Function', 'Procedure', 'Stage')
GROUP BY 1, 2, TO_DATE(history.query_start_time)
