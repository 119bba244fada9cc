-- The views already call this `transient`.
ALTER TABLE input RENAME COLUMN passing TO transient;
ALTER TABLE failure RENAME COLUMN passing TO transient;
