-- The indexes, views and triggers over schema.sql. They hold no truth, so a migration simply makes them again.

CREATE INDEX files_by_content ON files (content, state);
CREATE INDEX files_that_failed ON files (id) WHERE state = 'failed';
CREATE INDEX files_by_label ON files (label) WHERE state = 'present' AND label IS NOT NULL;
CREATE INDEX files_by_place ON files (lat, lon) WHERE state = 'present' AND lat IS NOT NULL;
CREATE UNIQUE INDEX files_by_key ON files (external_id) WHERE state = 'present' AND external_id IS NOT NULL;

CREATE TRIGGER facts_added AFTER INSERT ON files WHEN new.state = 'present' BEGIN
    INSERT INTO facts SELECT key, value, new.id FROM json_each(new.metadata);
END;
CREATE TRIGGER facts_changed AFTER UPDATE ON files WHEN (old.metadata, old.state) IS NOT (new.metadata, new.state) BEGIN
    DELETE FROM facts WHERE (key, value, file) IN (SELECT key, value, old.id FROM json_each(old.metadata));
    INSERT INTO facts SELECT key, value, new.id FROM json_each(new.metadata) WHERE new.state = 'present';
END;
CREATE TRIGGER facts_dropped AFTER DELETE ON files BEGIN
    DELETE FROM facts WHERE (key, value, file) IN (SELECT key, value, old.id FROM json_each(old.metadata));
END;

-- A row put into this view notes that an image came (+1) or went (-1). An edit is one of each.
CREATE VIEW arrivals (content, count) AS SELECT NULL, NULL;
CREATE TRIGGER note_arrival INSTEAD OF INSERT ON arrivals BEGIN
    DELETE FROM changes WHERE frame IN (SELECT id FROM frames WHERE content = new.content);
    INSERT INTO changes (frame) SELECT id FROM frames WHERE content = new.content;
    UPDATE state SET value = value + new.count WHERE key = 'images';
END;

CREATE TRIGGER file_added AFTER INSERT ON files WHEN new.state = 'present' BEGIN
    INSERT INTO arrivals VALUES (new.content, 1);
    UPDATE state SET value = value + 1
    WHERE key = 'label_edits' AND new.label IS NOT NULL OR key = 'location_edits' AND new.lat IS NOT NULL;
END;

CREATE TRIGGER file_changed AFTER UPDATE ON files BEGIN
    INSERT INTO arrivals SELECT old.content, -1 WHERE old.state = 'present';
    INSERT INTO arrivals SELECT new.content, 1 WHERE new.state = 'present';
    UPDATE state SET value = value + 1
    WHERE key = 'label_edits' AND coalesce(old.label, new.label) IS NOT NULL
        AND (old.label, old.content, old.state) IS NOT (new.label, new.content, new.state)
    OR key = 'location_edits' AND coalesce(old.lat, new.lat) IS NOT NULL
        AND (old.lat, old.lon, old.content, old.state) IS NOT (new.lat, new.lon, new.content, new.state);
END;

CREATE TRIGGER file_dropped AFTER DELETE ON files WHEN old.state = 'present' BEGIN
    INSERT INTO arrivals VALUES (old.content, -1);
    UPDATE state SET value = value + 1
    WHERE key = 'label_edits' AND old.label IS NOT NULL OR key = 'location_edits' AND old.lat IS NOT NULL;
END;

CREATE TRIGGER frame_added AFTER INSERT ON frames BEGIN
    UPDATE state SET value = value + 1 WHERE key = 'frame_edits';
END;

CREATE TRIGGER frame_dropped AFTER DELETE ON frames BEGIN
    UPDATE state SET value = value + 1 WHERE key = 'frame_edits';
END;
