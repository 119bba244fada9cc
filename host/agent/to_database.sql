-- The agent lives for months in a few megabytes, and must not miss a stall while another writer has the lock.
PRAGMA cache_size = -512;
PRAGMA wal_autocheckpoint = 1000;
PRAGMA busy_timeout = 500;
