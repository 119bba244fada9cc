-- The last row of crash_edit when every text that no crash has was last removed; NULL while a deletion has left some.
ALTER TABLE state ADD COLUMN swept_edit INTEGER;
UPDATE state SET swept_edit = 0;
