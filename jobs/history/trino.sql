-- One row for each user, table and day, from the table that Trino's MySQL event listener writes.
-- Name your own catalog and schema. A query's id starts with its day and time.
-- The count stops at 5, so that a dashboard's refreshes do not drown what people do.
SELECT
    queries."user" AS user_id,
    CONCAT_WS(
        '.',
        JSON_EXTRACT_SCALAR(accessed.entry, '$.catalogName'),
        JSON_EXTRACT_SCALAR(accessed.entry, '$.schema'),
        JSON_EXTRACT_SCALAR(accessed.entry, '$.table')
    ) AS item_id,
    MIN(DATE_PARSE(SUBSTR(queries.query_id, 1, 15), '%Y%m%d_%H%i%s')) AS "timestamp",
    LEAST(COUNT(DISTINCT queries.query_id), 5) AS "count"
FROM mysql.event_listener.trino_queries AS queries
CROSS JOIN UNNEST(CAST(JSON_PARSE(queries.inputs_json) AS ARRAY(JSON))) AS accessed (entry)
WHERE queries.query_state = 'FINISHED'
    AND queries.query_id >= DATE_FORMAT(CURRENT_TIMESTAMP - INTERVAL '180' DAY, '%Y%m%d')
GROUP BY 1, 2, SUBSTR(queries.query_id, 1, 8)
