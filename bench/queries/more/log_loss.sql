SELECT avg(CASE WHEN flag THEN -ln(greatest(y, 0.001)) ELSE -ln(greatest(1 - y, 0.001)) END) FROM t;
