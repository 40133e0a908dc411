-- What was asked for and is not built, as a JSON array. It goes wherever a status goes, so that lists can show both.
ALTER TABLE versions ADD COLUMN not_built TEXT NOT NULL DEFAULT '[]';
ALTER TABLE apps ADD COLUMN not_built TEXT NOT NULL DEFAULT '[]';
