-- From here on, a row of `calls` always says what the call has cost so far. Its worst case is kept in this table, and
-- counts against the caps until `expires_at`, which the caller's process keeps pushing back.
-- This table and the next describe work under way, so a copy of the database leaves them out.
CREATE TABLE reservations (
    call_id TEXT PRIMARY KEY REFERENCES calls (id),
    usd DOUBLE PRECISION NOT NULL,
    expires_at BIGINT NOT NULL
);

-- How often work on a run began and did not end in order, while the run had `steps` steps stored.
CREATE TABLE tries (
    run TEXT PRIMARY KEY REFERENCES runs (id) ON DELETE CASCADE,
    number BIGINT NOT NULL,
    steps BIGINT NOT NULL
);

-- Interrupted calls were left with nothing but their worst case. A tenth of that is about a prompt and part of a reply.
UPDATE calls SET
    usd = usd / 10,
    body = '{"slot":"","role":"generate","model":"unknown",'
        || '"usage":{"input":0,"output":0,"cache_read":0,"cache_write":0},"cost_usd":' || CAST(usd / 10 AS TEXT)
        || ',"estimated":true,"duration_ms":0,"failure":"interrupted before the reply was finished"}'
WHERE body IS NULL;

-- What a remote spent on a run was only in the run's journal, as `{"cost_usd":0.25,"estimated":false,...`.
-- The two databases share no JSON functions, so the number is cut out as text.
INSERT INTO calls (id, run, at, usd, body)
SELECT 'remote-' || id, id, created_at, usd,
    '{"slot":"remote","role":"generate","model":"remote",'
        || '"usage":{"input":0,"output":0,"cache_read":0,"cache_write":0},"cost_usd":' || CAST(usd AS TEXT)
        || ',"estimated":' || estimated || ',"duration_ms":0,"failure":null}'
FROM (
    SELECT runs.id, runs.created_at,
        CAST(rtrim(substr(answers.body, 13, 12), ',"estimated') AS DOUBLE PRECISION) AS usd,
        CASE WHEN substr(answers.body, 13, 44) LIKE '%"estimated":true%' THEN 'true' ELSE 'false' END AS estimated
    FROM answers JOIN runs ON runs.id = answers.run
    WHERE answers.slot = 'remote/outcome' AND substr(answers.body, 13, 24) NOT LIKE '%e-%'
) AS shares;
