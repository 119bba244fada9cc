-- 1 until the specimens that an older analyzer read have been analyzed again.
ALTER TABLE state ADD COLUMN specimens_outdated INTEGER;
UPDATE state SET specimens_outdated = EXISTS (SELECT 1 FROM specimen);
