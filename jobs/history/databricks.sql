-- One row for each user, table and day. It needs Unity Catalog's system tables.
-- The count stops at 5, so that a dashboard's refreshes do not drown what people do.
SELECT
    created_by AS user_id,
    source_table_full_name AS item_id,
    MIN(event_time) AS `timestamp`,
    LEAST(COUNT(*), 5) AS `count`
FROM system.access.table_lineage
WHERE event_date >= DATE_SUB(CURRENT_DATE(), 180)
    AND source_table_full_name IS NOT NULL
    AND COALESCE(entity_type, '') NOT IN ('JOB', 'PIPELINE')
GROUP BY created_by, source_table_full_name, event_date
