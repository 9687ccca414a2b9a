-- Times are seconds since 1970, except where a name ends in `_us`. Secrets are kept only as hashes.

-- `id` is the token of the join link.
CREATE TABLE lab_classes (
    id TEXT PRIMARY KEY,
    secret_hash TEXT NOT NULL UNIQUE,
    title TEXT NOT NULL,
    preview BIGINT NOT NULL,
    used_at BIGINT NOT NULL
);

-- A class's own copy of each of its labs, as the file was when the class was created.
CREATE TABLE lab_files (
    class_id TEXT NOT NULL REFERENCES lab_classes (id) ON DELETE CASCADE,
    lab TEXT NOT NULL,
    ordinal BIGINT NOT NULL,
    markdown TEXT NOT NULL,
    PRIMARY KEY (class_id, lab)
);

-- `id` is the hash of the resume code. A student without a class takes the built-in course alone.
CREATE TABLE lab_students (
    id TEXT PRIMARY KEY,
    class_id TEXT REFERENCES lab_classes (id) ON DELETE CASCADE,
    name TEXT NOT NULL,
    joined_us BIGINT NOT NULL,
    used_at BIGINT NOT NULL
);
CREATE INDEX lab_students_by_class ON lab_students (class_id);

-- `revision` counts the row's changes, so that two at once cannot overwrite each other.
CREATE TABLE lab_progress (
    student_id TEXT NOT NULL REFERENCES lab_students (id) ON DELETE CASCADE,
    lab TEXT NOT NULL,
    task TEXT NOT NULL,
    revision BIGINT NOT NULL,
    progress_json TEXT NOT NULL,
    PRIMARY KEY (student_id, lab, task)
);
