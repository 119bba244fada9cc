-- The labels that an agent gave its host before `until`, when it first sent others. host_life has the latest.
CREATE TABLE host_earlier_labels (
    host TEXT NOT NULL,
    until INTEGER NOT NULL,
    labels TEXT,
    PRIMARY KEY (host, until)
) WITHOUT ROWID;
