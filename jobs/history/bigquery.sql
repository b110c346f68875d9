-- One row for each user, table and day. Name your own region. A job that the cache answered
-- lists no tables.
-- The count stops at 5, so that a dashboard's refreshes do not drown what people do.
SELECT
    jobs.user_email AS user_id,
    CONCAT(referenced.project_id, '.', referenced.dataset_id, '.', referenced.table_id) AS item_id,
    MIN(jobs.creation_time) AS `timestamp`,
    LEAST(COUNT(*), 5) AS `count`
FROM `region-us`.INFORMATION_SCHEMA.JOBS AS jobs, UNNEST(jobs.referenced_tables) AS referenced
WHERE jobs.creation_time >= TIMESTAMP_SUB(CURRENT_TIMESTAMP(), INTERVAL 180 DAY)
    AND jobs.job_type = 'QUERY'
    AND jobs.user_email NOT LIKE '%.gserviceaccount.com'
GROUP BY user_id, item_id, DATE(jobs.creation_time)
