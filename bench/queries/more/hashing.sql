SELECT count(*) FROM t WHERE (c * 31 + a * 17 + b) % 101 < 10 AND (c & 15) <> 3;
