SELECT max(total) FROM (SELECT b, sum(x * y + a * 0.5) AS total FROM t WHERE y > 0.2 AND c < 90000 GROUP BY b);
