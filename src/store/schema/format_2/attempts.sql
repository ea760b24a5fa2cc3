-- An attempt is one record, with a phase and a typed ending. Format 1 had a status, an `execution` and a `launch`.

UPDATE entries SET body = json_patch(body, json_object(
    'status', NULL,
    'updatedAt', coalesce(body ->> 'endedAt', body ->> 'startedAt'),
    'ending', CASE body ->> 'status'
        WHEN 'succeeded' THEN 'completed'
        WHEN 'failed' THEN 'failed_elsewhere'
        WHEN 'blocked' THEN 'blocked'
        WHEN 'stopped' THEN 'stopped'
    END
))
WHERE list = 'attempts';

-- Format 1 did not record where an open attempt's work is. From `preparing`, the dispatcher finds that again.
UPDATE entries SET body = json_patch(body, json_object(
    'phase', 'preparing',
    'acceptedAt', automation ->> '$.launch.acceptedAt',
    'requestedSessionKey', nullif(open.session_key, body ->> 'sessionKey')
))
FROM open_attempts AS open CROSS JOIN cards ON cards.id = open.card_id
WHERE entries.card = cards.row AND list = 'attempts' AND entries.id = open.run_id;

UPDATE cards SET automation = json_remove(automation, '$.launch')
WHERE id IN (SELECT card_id FROM open_attempts);

-- A card holds a copy of its latest attempt, so that no rule needs a second read.
ALTER TABLE cards RENAME COLUMN execution TO attempt;

UPDATE cards SET attempt = (
    SELECT json_patch(coalesce(listed, '{}'), json_object(
        'id', attempt_id,
        'clientId', attempt ->> 'id',
        'mode', attempt ->> 'mode',
        'engine', attempt ->> 'engine',
        'model', attempt ->> 'model',
        'sessionKey', attempt ->> 'sessionKey',
        'runId', attempt ->> 'runId',
        'startedAt', attempt ->> 'startedAt',
        'updatedAt', attempt ->> 'updatedAt',
        'ending', CASE attempt ->> 'status'
            WHEN 'done' THEN 'completed'
            WHEN 'review' THEN iif(listed ->> 'ending' = 'stopped', 'unreported', 'submitted')
            WHEN 'blocked' THEN 'blocked'
            WHEN 'idle' THEN 'stopped'
        END
    ))
    FROM (
        SELECT attempt_id, (
            SELECT body FROM entries WHERE card = cards.row AND list = 'attempts' AND entries.id = attempt_id
            ORDER BY ordinal DESC
        ) AS listed
        FROM (SELECT coalesce(attempt ->> 'runId', attempt ->> 'sessionKey', attempt ->> 'id') AS attempt_id)
    )
)
WHERE attempt IS NOT NULL;

-- Once an agent whose work needs review has had a card, only a person can finish it.
ALTER TABLE cards ADD COLUMN needs_review INTEGER NOT NULL DEFAULT 0;

UPDATE cards SET needs_review = 1
WHERE row IN (SELECT card FROM events WHERE to_status = 'review' AND from_status = 'running' AND actor_id LIKE 'agent:%');

-- How work ended, on the event that ends it. Notices that are still owed take their headline from this.
ALTER TABLE events ADD COLUMN ending TEXT;

UPDATE events SET ending = CASE
    WHEN actor_id LIKE 'agent:%' THEN 'asked'
    WHEN from_status = 'running' AND EXISTS (
        SELECT 1 FROM entries
        WHERE entries.card = events.card AND list = 'attempts' AND entries.id = run_id AND body ->> 'ending' = 'stopped'
    ) THEN 'stopped'
    WHEN actor_id = 'system' THEN 'failed'
END
WHERE to_status = 'blocked' AND from_status IS NOT to_status AND kind <> 'created' AND NOT imported;
