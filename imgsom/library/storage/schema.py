"""The catalogue's tables, as one script for each format."""

PRESENT, OFFLINE, MISSING = range(3)
"""The states of a file. All but MISSING are searchable."""

LABEL, SPLIT, GIVEN, CORRECTED = "label", "split", "given", "corrected"
"""Kinds of annotation. GIVEN marks a label from a table or from Python. CORRECTED holds what the
source says of a file whose label the user set. The other kinds are the FLAGS."""
IS_CURRENT = "CAST(annotations.value AS INTEGER) = content"
"""SQL for a flag. Its value starts with the content that was judged, so an edit voids it."""
SCORE = "json_extract(substr(annotations.value, instr(annotations.value, ' ')), '$[0]')"
"""Likewise. A JSON list follows that content, and starts with the score."""

SET_ASIDE_FOLDER = "imgsom-set-aside"
"""In a root, the folder that holds the files of the table `set_aside`. It is never indexed."""

FILE_DATE = "coalesce(taken, strftime('%Y-%m-%dT%H:%M:%S', {}, 'unixepoch', 'localtime'))"
"""SQL for `files.date`, given the file's mtime."""

_FIRST_FORMAT = """
-- Paths and names are the file system's own bytes. Those of uploads are relative to the library.
CREATE TABLE roots (
    path BLOB PRIMARY KEY,
    exclude TEXT NOT NULL,  -- a JSON list of patterns
    follow_links INTEGER NOT NULL,
    offline INTEGER NOT NULL DEFAULT 0
);
CREATE TABLE folders (
    id INTEGER PRIMARY KEY,
    path BLOB NOT NULL UNIQUE,
    identity TEXT NOT NULL,  -- device and inode when it was last seen in place
    is_mount INTEGER NOT NULL
);
CREATE TABLE contents (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    hash BLOB NOT NULL,  -- BLAKE3 of the whole file
    decoder INTEGER NOT NULL,
    size INTEGER NOT NULL,
    width INTEGER NOT NULL,
    height INTEGER NOT NULL,
    format TEXT NOT NULL,
    taken TEXT,
    UNIQUE (decoder, hash)
);
CREATE INDEX contents_by_size ON contents (size);
CREATE TABLE files (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    folder INTEGER NOT NULL REFERENCES folders,
    name BLOB NOT NULL,
    size INTEGER NOT NULL,
    mtime REAL NOT NULL,
    ctime REAL NOT NULL,
    inode INTEGER NOT NULL,
    content INTEGER NOT NULL REFERENCES contents,
    state INTEGER NOT NULL DEFAULT 0,
    UNIQUE (folder, name)
);
CREATE INDEX files_by_content ON files (content, state);
CREATE INDEX files_out_of_reach ON files (state) WHERE state > 0;
CREATE TABLE skipped (
    folder INTEGER NOT NULL REFERENCES folders,
    name BLOB NOT NULL,
    size INTEGER NOT NULL,
    mtime REAL NOT NULL,
    ctime REAL NOT NULL,
    decoder INTEGER,  -- the version that refused it; NULL if the next scan should try again
    reason TEXT NOT NULL,
    PRIMARY KEY (folder, name)
);
CREATE TABLE maps (
    extractor TEXT PRIMARY KEY,
    version INTEGER NOT NULL,
    base TEXT NOT NULL,
    tail TEXT,
    revision INTEGER NOT NULL  -- of the catalogue that it shows
);
-- What the user said of two contents, by hash so that it outlives their files.
CREATE TABLE decisions (
    first BLOB NOT NULL,
    second BLOB NOT NULL,
    verdict TEXT NOT NULL,
    PRIMARY KEY (first, second)
) WITHOUT ROWID;
-- One row. It rises whenever the searchable files change.
CREATE TABLE revision (number INTEGER NOT NULL);
INSERT INTO revision VALUES (0);
"""

_SECOND_FORMAT = """
CREATE TABLE next_folders (
    id INTEGER PRIMARY KEY,
    path BLOB NOT NULL,
    -- 0 for a folder in place. Those of a drive that has given way to another share a number.
    shelf INTEGER NOT NULL DEFAULT 0,
    identity TEXT NOT NULL,  -- device and inode when it was last seen in place
    is_mount INTEGER NOT NULL,
    volume TEXT,  -- of roots and mount points only, like the next; see indexing/volumes.py
    fingerprint TEXT,
    UNIQUE (path, shelf)
);
INSERT INTO next_folders (id, path, identity, is_mount) SELECT * FROM folders;
DROP TABLE folders;
ALTER TABLE next_folders RENAME TO folders;
CREATE TABLE offline_folders (path BLOB PRIMARY KEY, reason TEXT NOT NULL);
INSERT INTO offline_folders SELECT path, 'not found' FROM roots WHERE offline;

-- The columns from `width` on are the fields of `images.Facts`.
CREATE TABLE next_contents (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    hash BLOB NOT NULL UNIQUE,  -- BLAKE3 of the whole file
    decoder INTEGER NOT NULL,  -- the version that last read it
    size INTEGER NOT NULL,
    width INTEGER NOT NULL,
    height INTEGER NOT NULL,
    format TEXT NOT NULL,
    taken TEXT,
    subsecond REAL,
    frames INTEGER NOT NULL DEFAULT 1,
    truncated INTEGER NOT NULL DEFAULT 0,
    camera TEXT,
    exposure_time REAL,
    f_number REAL,
    iso INTEGER,
    exposure_bias REAL,
    has_position INTEGER NOT NULL DEFAULT 0,
    has_caption INTEGER NOT NULL DEFAULT 0
);
INSERT INTO sqlite_sequence SELECT 'next_contents', seq FROM sqlite_sequence
    WHERE name = 'contents';
INSERT INTO next_contents (id, hash, decoder, size, width, height, format, taken)
    SELECT * FROM contents;
DROP TABLE contents;
ALTER TABLE next_contents RENAME TO contents;
CREATE INDEX contents_by_size ON contents (size);
CREATE INDEX contents_by_decoder ON contents (decoder);

-- What photos are filtered and sorted by, so that one index answers.
ALTER TABLE files ADD COLUMN folded_name TEXT;
ALTER TABLE files ADD COLUMN date TEXT;  -- taken, or else modified
ALTER TABLE files ADD COLUMN is_dated INTEGER;  -- whether it is the date taken
UPDATE files SET folded_name = folded(name), (date, is_dated) = (
    SELECT coalesce(taken, strftime('%Y-%m-%dT%H:%M:%S', mtime, 'unixepoch', 'localtime')),
        taken IS NOT NULL
    FROM contents WHERE contents.id = content
);
CREATE INDEX files_by_name ON files (folded_name);
CREATE INDEX files_by_date ON files (date, is_dated);
CREATE INDEX files_by_size ON files (size);

ALTER TABLE skipped ADD COLUMN is_cleared INTEGER NOT NULL DEFAULT 0;  -- by the user
ALTER TABLE maps ADD COLUMN options TEXT;  -- JSON: what the user chose for training
ALTER TABLE revision ADD COLUMN tags INTEGER NOT NULL DEFAULT 0;  -- rises when they change
ALTER TABLE revision ADD COLUMN decisions INTEGER NOT NULL DEFAULT 0;  -- likewise
ALTER TABLE revision ADD COLUMN library TEXT;  -- tells this library from any other
ALTER TABLE revision ADD COLUMN token BLOB;  -- new whenever contents come or go
UPDATE revision SET library = lower(hex(randomblob(8))), token = randomblob(16);

-- What the user said. A tag belongs to some bytes, wherever they lie.
CREATE TABLE tags (
    folded_name TEXT NOT NULL,
    hash BLOB NOT NULL,
    name TEXT NOT NULL,
    PRIMARY KEY (folded_name, hash)
) WITHOUT ROWID;
CREATE INDEX tags_by_hash ON tags (hash);
-- A label or the like belongs to one file, and goes when that file is forgotten.
CREATE TABLE annotations (
    file INTEGER NOT NULL REFERENCES files,
    kind TEXT NOT NULL,
    value NOT NULL,
    PRIMARY KEY (file, kind)
) WITHOUT ROWID;
CREATE INDEX annotations_by_value ON annotations (kind, value);
-- One row for each file that was shown when the user decided on a group. It outlives the file.
CREATE TABLE verdicts (
    decision BLOB NOT NULL,  -- shared by the rows of one group, like the next four
    kind TEXT NOT NULL,  -- of that group
    keepers INTEGER NOT NULL DEFAULT 1,  -- how many of its files were kept
    action INTEGER NOT NULL DEFAULT 0,  -- revision.decisions when it was made; undo goes by it
    time REAL NOT NULL DEFAULT 0,
    file INTEGER,  -- NULL once that id has passed to a file that may be another
    hash BLOB NOT NULL,  -- of the file at that time, like the next two
    inode INTEGER NOT NULL,
    mtime REAL NOT NULL,
    verdict TEXT NOT NULL,  -- keep, remove, dismissed, open, or edited: see annotations.py
    companions BLOB NOT NULL DEFAULT x'',  -- the stamps of those that the user saw with it
    replaced_by INTEGER  -- a later action
);
CREATE INDEX verdicts_by_action ON verdicts (action);
CREATE INDEX verdicts_by_file ON verdicts (file);
CREATE INDEX verdicts_by_hash ON verdicts (hash);
-- The files that were set aside. It holds no names: the imgsom-set-aside folders have those.
CREATE TABLE set_aside (
    place BLOB PRIMARY KEY,  -- a hash of the path that the file had
    batch INTEGER NOT NULL,
    file INTEGER NOT NULL,  -- the id that it had, or for a companion that of its photo
    hash BLOB  -- of a photo's bytes; NULL for a companion
) WITHOUT ROWID;

-- Format 1 decided by hash. Each of its decisions now covers the files that are catalogued.
CREATE TEMP TABLE decided AS
    SELECT files.id AS file, hash, state, inode, mtime, length(name) AS letters
    FROM contents JOIN files ON content = contents.id
    WHERE hash IN (SELECT first FROM decisions UNION SELECT second FROM decisions);
CREATE INDEX temp.decided_by_hash ON decided (hash);
INSERT INTO verdicts (decision, kind, file, hash, inode, mtime, verdict)
    SELECT substr(hash, 1, 16), 'identical', file, hash, inode, mtime, CASE verdict
        WHEN 'dismissed' THEN verdict WHEN CAST(file AS TEXT) THEN 'keep' ELSE 'remove' END
    FROM decisions JOIN decided ON hash = first
    WHERE first = second AND (verdict = 'dismissed'
        OR verdict IN (SELECT CAST(file AS TEXT) FROM decided WHERE hash = first));
-- Among edited copies, one file stood for its identical twins: the chosen one, or the oldest.
CREATE TEMP TABLE shown (hash BLOB PRIMARY KEY, file INTEGER, inode INTEGER, mtime REAL);
INSERT OR IGNORE INTO shown SELECT hash, file, inode, mtime FROM decided
    ORDER BY file NOT IN (SELECT file FROM verdicts WHERE verdict = 'keep'),
        state, mtime, letters, file;
INSERT INTO verdicts (decision, kind, file, hash, inode, mtime, verdict)
    SELECT DISTINCT CAST(hex(first) || verdict AS BLOB), 'copy', file, hash, inode, mtime, CASE
        WHEN verdict = 'dismissed' THEN verdict WHEN hash = first THEN 'keep' ELSE 'remove' END
    FROM decisions JOIN shown ON hash IN (first, second) WHERE first != second;
DROP TABLE decided;
DROP TABLE shown;
DROP TABLE decisions;
"""

MIGRATIONS = [_FIRST_FORMAT, _SECOND_FORMAT]
"""Script n takes format n to n + 1. A released script never changes: append another."""
