-- A merge or a split that a person made. It is about crashes and not about signatures, so it holds when the
-- signatures change. schema/crashes/groupings.h tells how. A signature is the number of its row in `cluster`.
CREATE TABLE grouping (
    number INTEGER PRIMARY KEY, -- that of its entry in the trail
    kind TEXT NOT NULL CHECK (kind IN ('merge', 'split')),
    origin INTEGER NOT NULL REFERENCES cluster, -- the cluster that was split, or that others were merged into
    head INTEGER REFERENCES cluster,            -- of a merge: the signature that the origin's crashes have now
    more INTEGER NOT NULL                       -- of a split: how many functions it adds to those of the rules
);

-- The crashes that it was made of, and those that have arrived in it since.
CREATE TABLE grouping_crash (
    crash INTEGER NOT NULL REFERENCES crash,
    grouping INTEGER NOT NULL REFERENCES grouping,
    signature INTEGER NOT NULL REFERENCES cluster, -- the crash's, before the grouping is applied
    part INTEGER REFERENCES cluster,               -- where it was before the merge, or first after the split
    longer INTEGER REFERENCES cluster,             -- of a split: its signature after it
    PRIMARY KEY (crash, grouping)
) WITHOUT ROWID;
CREATE INDEX grouping_crash_by_signature ON grouping_crash (grouping, signature, part);
CREATE INDEX grouping_crash_by_longer ON grouping_crash (grouping, longer, part) WHERE longer IS NOT NULL;

-- The signatures that it applies to: those that the person saw, and those that its crashes have now.
CREATE TABLE grouping_signature (
    signature INTEGER NOT NULL REFERENCES cluster,
    grouping INTEGER NOT NULL REFERENCES grouping,
    more INTEGER NOT NULL, -- 0 for a merge. It exceeds the split's own where that no longer keeps the parts apart
    stated INTEGER NOT NULL, -- 1 if the person saw it
    PRIMARY KEY (signature, grouping)
) WITHOUT ROWID;
CREATE INDEX grouping_signature_by_grouping ON grouping_signature (grouping);

-- The signatures that a crash had before merges and splits gave it that of its cluster.
CREATE TABLE crash_signature (
    crash INTEGER NOT NULL REFERENCES crash,
    signature INTEGER NOT NULL REFERENCES cluster,
    PRIMARY KEY (crash, signature)
) WITHOUT ROWID;
CREATE INDEX crash_signature_by_signature ON crash_signature (signature);

-- What remains to be done for a merge, a split or an undoing whose crashes are still being moved: triage/regroup.h.
CREATE TABLE regrouping (task TEXT NOT NULL);
