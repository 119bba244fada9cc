SELECT (SELECT min(time) FROM crash WHERE cluster = ?1),
       (SELECT count(*) FROM crash WHERE cluster = ?1 AND time >= ?2 AND time < ?3),
       (SELECT count(*) FROM crash WHERE cluster = ?1 AND time BETWEEN ?3 AND ?4)
