-- Browser sessions that were signed out of before their time. A claim is a cookie without its signature.
CREATE TABLE ended_session (claim TEXT PRIMARY KEY) WITHOUT ROWID;
