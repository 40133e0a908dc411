-- Copies of an app's storage are ordered by `seq`, since a clock can be set back.
-- Those that exist keep their order, and are pinned so that none is pruned.
ALTER TABLE saved_storage ADD COLUMN seq BIGINT NOT NULL DEFAULT 0;
ALTER TABLE saved_storage ADD COLUMN kind TEXT NOT NULL DEFAULT 'pinned';

UPDATE saved_storage SET seq = numbered.seq
FROM (SELECT id, ROW_NUMBER() OVER (PARTITION BY app ORDER BY created_at, id) AS seq FROM saved_storage) AS numbered
WHERE saved_storage.id = numbered.id;

DROP INDEX saved_storage_by_app;
-- It holds all that pruning reads, so that pruning does not load the copies themselves.
CREATE INDEX saved_storage_by_seq ON saved_storage (app, seq, kind, created_at);
