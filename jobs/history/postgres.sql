-- One row for each user, table and day, from pgAudit's lines in the server's CSV log. Set
-- pgaudit.log = 'read' and pgaudit.log_relation = on, and copy the log into the table postgres_log.
-- The count stops at 5, so that a dashboard's refreshes do not drown what people do.
SELECT
    user_name AS user_id,
    database_name || '.' || SPLIT_PART(message, ',', 7) AS item_id,
    MIN(log_time) AS "timestamp",
    LEAST(COUNT(*), 5) AS "count"
FROM postgres_log
WHERE log_time >= NOW() - INTERVAL '180 days'
    AND STARTS_WITH(message, 'AUDIT: ')
    AND SPLIT_PART(message, ',', 4) = 'READ'
    AND SPLIT_PART(message, ',', 7) <> ''
GROUP BY 1, 2, CAST(log_time AS date)
